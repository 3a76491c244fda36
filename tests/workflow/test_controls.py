"""The recipe `best`, the controls and the table of differences, through the workflow."""

import pandas as pd
import pytest

from tests.workflow.running import ROOT, SMALL, Workflow
from vidgram.recipes.settings import TrainingSettings

TEACHERS = TrainingSettings(recipe="best").focus.teachers


def test_the_paper_study_plans_them_and_trains_nothing_twice(tmp_path):
    systems = ["best", "best-no-prior", "c-pcfg-bonus", "lc-pcfg", "ptc-pcfg-shuffled"]
    experiment = {"systems": systems, "corpus": "howto100m", "scales": ["29.6k"], "benchmarks": ["didemo"]}
    nothing = {"tables": [], "figures": [], "tree_figures": [], "comparison": None}
    plan = Workflow(tmp_path, ROOT / "configs/paper.yaml").plan("all", experiments=[experiment], **nothing)
    assert (plan["train"], plan["borrow_grammar"], plan["train_teacher"], plan["parse"]) == (25, 5, TEACHERS, 25)


def test_priors_are_named_and_differences_agree_with_the_runs(tmp_path):
    experiment = {
        "systems": ["best", "bonus", "right"],
        "corpus": "shapes",
        "scales": [40],
        "benchmarks": ["descriptions"],
    }
    best, bonus = ({"system": name, "corpus": "shapes", "scale": 40} for name in ("best", "bonus"))
    Workflow(tmp_path, SMALL).run(
        "table1",
        "differences",
        corpora={"shapes": {"videos": None, "text": ["transcripts"], "punctuator": None, "shards": 1}},
        systems={"bonus": {"label": "Bonus", "grammar_of": "best", "decoder": "minimum-risk", "right_edge_bonus": 9}},
        experiments=[experiment],
        differences=[{"of": best, "less": {"system": "right"}}, {"of": bonus, "less": {"system": "right"}}],
    )
    tables = tmp_path / "results/example/tables"
    s_f1 = pd.read_csv(tables / "table1.csv").query("metric == 's_f1'").set_index("system")["mean"]
    differences = pd.read_csv(tables / "differences.csv").set_index("of_system")
    assert differences["mean"]["best"] == pytest.approx(s_f1["best"] - s_f1["right"], abs=1e-3)
    assert differences.low["best"] < differences["mean"]["best"] < differences.high["best"]
    assert differences.loc["bonus", ["mean", "low", "high"]].tolist() == [0, 0, 0]
    for name in ("table1.md", "differences.md"):
        assert "right-edge bonus of 9" in (tables / name).read_text()
        assert "sentence endings" in (tables / name).read_text()
