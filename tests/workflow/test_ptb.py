"""configs/ptb.yaml, on an invented treebank with the Penn Treebank's folders and tags."""

import json
from itertools import pairwise

import pandas as pd
import pytest

from tests.miniature_weights import write_text_encoder
from tests.workflow.running import ROOT, Workflow
from vidgram.grammar.names import Names, write_names
from vidgram.grammar.saved import read_description

NOUNS = ["owls", "newts", "moles", "crabs", "geese", "wasps"]
PLAIN = "( (S (NP-SBJ (DT The) (NNS {})) (VP (VBP see) (NP (CD {}) (NNS {}))) (. .)) )\n"
TEST = """
( (S (NP-SBJ (NNS Prices)) (VP (VBD rose) (NP (NP (CD 5) (NN %)) (PP (TO to) (NP ($ $) (CD 9) (-NONE- *U*))))) (. .)) )
( (S (NP-SBJ (-NONE- *)) (VP (VB Feed) (NP (DT the) (NNS owls))) (. !)) )
( (NP (NN End) (. .)) )
"""


@pytest.fixture
def workflow(tmp_path):
    for section in range(25):
        (folder := tmp_path / f"data/wsj/{section:02}").mkdir(parents=True)
        trees = "".join(PLAIN.format(noun, section, other) for noun, other in pairwise(NOUNS))
        (folder / f"wsj_{section:02}01.mrg").write_text(TEST if section == 23 else trees)
    (tmp_path / "data/wsj/MERGE.LOG").write_text("no trees")
    return Workflow(tmp_path, ROOT / "configs/ptb.yaml")


def test_the_whole_study_can_be_planned(workflow):
    assert workflow.plan()["train"] == 4 * 3


def test_a_tiny_run_has_the_standard_split_and_scoring_and_its_page_takes_up_names(workflow, tmp_path):
    sizes = {"nonterminals": 2, "preterminals": 4, "symbol_size": 8}
    compound = {"grammar": sizes | {"latent_size": 2, "embedding_size": 4, "hidden_size": 4}, "epochs": 1}
    auto = {"grammar": sizes, "epochs": 1, "teachers": {"panel": {"weight": 0}}}
    write_text_encoder(tmp_path / "data/weights/letters")
    systems = {
        "c-pcfg": {"training": compound},
        "simple-pcfg": {"training": {"grammar": sizes, "epochs": 1}},
        "auto": {"training": auto},
        "pretrained": {"training": auto | {"probe": {"encoder": "weights/letters"}}},
    }
    tiny = {"seeds": [1, 2], "compute": {"device": "cpu"}, "systems": systems}
    workflow.run("ptb", **tiny)
    work, results = tmp_path / "work/ptb", tmp_path / "results/ptb"
    text = (work / "treebanks/ptb/train.txt").read_text().splitlines()
    assert {int(line.split()[3]) for line in text} == set(range(2, 22))
    assert (work / "references/ptb-dev.trees").read_text().count("(CD 22)") == 5
    assert (work / "references/ptb-test.trees").read_text().count("\n") == 3

    cells = pd.read_csv(results / "tables/ptb.csv", index_col=["system", "metric"])["mean"]
    # Right-branching has three of the four spans of "Prices rose 5 % to 9", and one of the two of "Feed the owls".
    assert cells["right", "s_f1"] == pytest.approx((75 + 200 / 3) / 2, abs=1e-3)
    assert set(cells[:, "self_f1"].index) == {"c-pcfg", "simple-pcfg", "auto", "pretrained"}
    assert "attention: letters, frozen" in (results / "tables/ptb.md").read_text(encoding="utf-8")
    assert cells["cited-1", "s_f1"] == 65.1 and "§" not in (results / "tables/ptb.md").read_text(encoding="utf-8")
    run = json.loads((results / "runs/c-pcfg/ptb/all/seed-1/run.json").read_text())
    assert run["chosen_step"] == min(run["development"], key=lambda point: point["nats_per_word"])["step"]
    assert not workflow.plan("ptb", **tiny)

    tiny["page"] = {"systems": ["auto"]}
    workflow.run("page", **tiny)
    grammar = results / "runs/auto/ptb/all/seed-1"
    write_names(Names({"T0": "Noun"}, source="my notes"), grammar / "names.tsv", read_description(grammar), {})
    workflow.run("page", **tiny)
    assert set(workflow.last_jobs()) == {"write_page", "page"}
    assert "names.tsv (my notes)" in (results / "report.html").read_text(encoding="utf-8")
