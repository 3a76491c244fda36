"""A researcher's own parts, a grid, another tool's trees and a run chosen on F1, side by side in one study."""

import csv
import html
import json
import random
import re

import pytest
import yaml

from tests.ideas import copy_parts
from tests.workflow.running import Workflow

TRAINING = {"epochs": 1, "batch_size": 8, "grammar": {"nonterminals": 3, "preterminals": 4, "symbol_size": 8}}


def sentence(chance):
    def phrase():
        big = "(JJ big) " * chance.randrange(2)
        return f"(NP (DT {chance.choice(['a', 'the'])}) {big}(NN {chance.choice(['dog', 'cat', 'pan', 'egg'])}))"

    return f"(S {phrase()} (VP (VB {chance.choice(['sees', 'takes'])}) {phrase().replace('NP', 'OBJ')}))"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder, chance = tmp_path_factory.mktemp("workbench"), random.Random(0)
    # The collapse of a grammar is judged only on more sentences than these.
    trees = [sentence(chance) for _ in range(10)]
    lines = [" ".join(re.findall(r"(\w+)\)", tree)) for tree in trees * 4]
    (folder / "text.txt").write_text("\n".join(lines))
    for name in "test", "dev":
        (folder / f"{name}.trees").write_text("\n".join(trees if name == "test" else trees[:4]))
    theirs = [tree.replace("the", "The")[:-1] + " (. .))" for tree in trees[:-1]]
    (folder / "theirs.trees").write_text("\n".join([*theirs, "(())"]))
    own = copy_parts(folder)
    # One run holds all three parts, since each run costs several jobs.
    parts = {key: value for system in own.values() for key, value in system["training"].items()}
    watched = {"trees": "dev.trees", "choose": "f1", "every": 1}
    config = {
        "study": "bench",
        "data": ".",
        "seeds": [1],
        "compute": {"device": "cpu"},
        "training": TRAINING,
        "corpora": {"text": {"label": "Text", "description": "synthetic", "text": ["text.txt"], "tokenized": True}},
        "benchmarks": {"test": {"label": "Test", "trees": "test.trees", "references": "synthetic"}},
        "systems": {
            "mine": {"label": "Mine", "training": parts | {"development": watched, "focus": {"sentences": 32}}},
            "sizes": {"label": "Sizes", "training": {"recipe": "auto"}, "grid": {"grammar.nonterminals": [10, 5]}},
            "tool": {"label": "Tool", "trees": {"test": "theirs.trees"}, "origin": "a copy of the references"},
        },
        "experiments": [{"systems": ["mine", "sizes", "tool"], "corpus": "text", "benchmarks": ["test"]}],
        "tables": [{"name": "scores", "metrics": ["s_f1", "s_f1_by_length", "OBJ"]}],
        "differences": [{"of": {"system": "tool"}, "less": {"system": "mine", "corpus": "text"}}],
        "page": {"systems": ["mine", "tool"]},
    }
    (folder / "study.yaml").write_text(yaml.safe_dump(config))
    workflow = Workflow(folder, folder / "study.yaml")
    return workflow, folder / "results/bench", workflow.run()


def test_all_stand_in_one_table(study):
    _, results, closing = study
    cells = list(csv.DictReader((results / "tables/scores.csv").read_text().splitlines()))
    overall = {cell["label"]: cell for cell in cells if cell["metric"] == "s_f1"}
    assert list(overall) == ["Tool", "Mine", "Sizes (nonterminals 5)", "Sizes (nonterminals 10)"]
    assert [cell["chosen_on"] for cell in overall.values()] == ["", "dev.trees", "", ""]
    assert {cell["metric"] for cell in cells} == {"s_f1", "s_f1_2-5", "s_f1_6-10", "OBJ"}
    # Nine of its ten trees are right, and it failed on the last.
    assert float(overall["Tool"]["mean"]) == 90
    for name in "scores.md", "scores.tex", "differences.md", "differences.tex", "differences.csv":
        text = (results / "tables" / name).read_text()
        assert "dev.trees" in text and "a copy of the references" in text
    assert "Mine \N{EN DASH} dev.trees" in closing
    runs = {run["label"]: run for run in csv.DictReader((results / "runs.csv").read_text().splitlines())}
    assert [runs[label]["nonterminals"] for label in overall] == ["", "", "5", "10"]
    assert [runs[label]["trained_sentences"] for label in overall] == ["", "32", "40", "40"]


def test_all_stand_on_one_page(study):
    source = (study[1] / "report.html").read_text()
    page = html.unescape(source)
    for said in [
        "own family plain:PlainPCFG(symbols=10)",
        "a panel of small grammars and the user's own teacher articles:Articles",
        "decisive:Decisive at weight 0.5",
        "F1 on dev.trees chose it",
        "Text: S-F1 on dev.trees",
        "Test: S-F1 by sentence length",
        "no symbols to show",
        "even sample of 32",
        "Sizes (nonterminals 10)",
    ]:
        assert said in page
    benchmark, _ = json.loads(re.search('<script id="tree-sets".*?>(.*?)</script>', source, re.S)[1])
    assert [entry["name"] for entry in benchmark["sources"]] == ["Reference", "Mine §", "Tool"]


def test_a_further_value_and_an_edited_file_rerun_only_their_own(study):
    workflow, _, _ = study
    theirs = workflow.folder / "theirs.trees"
    theirs.write_text(theirs.read_text().replace("VP", "XP"))
    jobs = workflow.plan(systems={"sizes": {"grid": {"grammar.nonterminals": [2, 10, 5]}}})
    assert (jobs["train"], jobs["import_trees"], jobs["score_run"]) == (1, 1, 2)
