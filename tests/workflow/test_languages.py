"""From a treebank's address to the table of the mirror test."""

import tarfile
from itertools import product

import pandas as pd
import pytest
import yaml

from tests.miniature import serve
from tests.workflow.running import Workflow

NOUNS = ["ふくろう", "いもり", "もぐら", "かに", "はち"]
TREES = "".join(
    f"( (IP (PP (N {one}) (P が)) (PP (N {other}) (P を)) (VB 見る) (PU 。)) (ID 1))\n"
    for one, other in product(NOUNS, NOUNS)
)
CONFIG = """
study: mine
data: data
seeds: [1]
compute: {device: cpu}
training: {grammar: {nonterminals: 2, preterminals: 3, symbol_size: 8, latent_size: 0}}
treebanks:
  ja: {label: Japanese, language: ja, references: invented, trees: [ja.tar.gz], dev: 3, test: 4, mirror_image: true}
experiments:
  - {systems: [left, ceiling], benchmarks: [ja-test, ja-mirrored-test]}
  - {systems: [c-pcfg], corpus: ja-mirrored, benchmarks: [ja-mirrored-test]}
tables:
  - {name: mirror, layout: languages, metrics: [s_f1], rows: [{systems: [left, c-pcfg]}, {systems: [ceiling]}]}
"""


def test_a_downloaded_treebank_is_a_corpus_and_benchmarks_with_mirror_images(tmp_path):
    (tmp_path / "a.psd").write_text(TREES, encoding="utf-8")
    with tarfile.open(tmp_path / "commit.tar.gz", "w:gz") as archive:
        archive.add(tmp_path / "a.psd", "bank-1/treebank/a.psd")
    with serve(tmp_path) as server:
        source = {"path": "ja.tar.gz", "address": f"{server.address}/commit.tar.gz", "member": "bank-*/treebank/*.psd"}
        (tmp_path / "mine.yaml").write_text(CONFIG + yaml.safe_dump({"sources": {"bank": source}}))
        (workflow := Workflow(tmp_path, tmp_path / "mine.yaml")).run()
    results = tmp_path / "results/mine"
    table = (results / "tables/mirror.md").read_text(encoding="utf-8")
    rows = {cells[1].strip(): cells[-2].strip() for line in table.splitlines() if (cells := line.split("|"))[1:]}
    # Of two reference spans and three predicted ones, left-branching has one, in the mirror none, and the ceiling both.
    assert (rows["Left-branching"], rows["Left-branching, mirrored"]) == ("40.0", "0.0")
    assert rows["Ceiling"] == rows["Ceiling, mirrored"] == "80.0" and "C-PCFG, mirrored" in rows
    counts = pd.read_csv(results / "corpora/ja-mirrored.csv", index_col=["stage", "measure"])["value"]
    assert (counts["harvest", "sentences dropped: test tree"], counts["training set", "sentences kept"]) == (4, 18)
    assert '"見る", "を"' in (tmp_path / "work/mine/harvest/ja-mirrored/shard-0.jsonl").read_text(encoding="utf-8")
    assert "held out as test trees" in (results / "report.html").read_text(encoding="utf-8")
    assert not workflow.plan()


def test_a_study_scores_again_on_the_words_and_roots_of_kims_script(tmp_path):
    (tmp_path / "split.psd").write_text(TREES, encoding="utf-8")
    (tmp_path / "gold.mrg").write_text("( (S (NP (NN Cream)) (VP (VBZ has) (NP (NP (CD 30) (NN %)) (NN fat))) (. .)) )")
    about = {"label": "Mine", "references": "invented"}
    config = {
        "study": "mine",
        "data": ".",
        "treebanks": {"ja": about | {"language": "ja", "trees": ["split.psd"], "dev": 3, "test": 4}},
        "benchmarks": {"gold": about | {"trees": "gold.mrg"}},
        "experiments": [{"systems": ["left", "right"], "benchmarks": ["gold", "ja-test"]}],
    }
    (tmp_path / "mine.yaml").write_text(yaml.safe_dump(config))
    for convention, expected in ("ptc-pcfg", [100, 40]), ("kim", [66.67, 40]):
        Workflow(tmp_path, tmp_path / "mine.yaml").run("results/mine/runs.csv", convention=convention)
        rows = pd.read_csv(tmp_path / "results/mine/runs.csv", index_col="system")
        assert [rows["gold:s_f1"]["right"], rows["ja-test:s_f1"]["left"]] == pytest.approx(expected, abs=0.005)
