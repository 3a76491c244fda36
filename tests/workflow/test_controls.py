"""The default recipe and the controls, as the workflow plans them."""

from tests.workflow.running import ROOT, Workflow


def test_the_paper_study_plans_them_and_trains_nothing_twice(tmp_path):
    systems = ["auto", "c-pcfg-bonus", "lc-pcfg", "ptc-pcfg-shuffled", "simple-pcfg"]
    experiment = {"systems": systems, "corpus": "howto100m", "scales": ["29.6k"], "benchmarks": ["didemo"]}
    nothing = {"tables": [], "figures": [], "tree_figures": [], "comparison": None}
    plan = Workflow(tmp_path, ROOT / "configs/paper.yaml").plan("all", experiments=[experiment], **nothing)
    assert (plan["train"], plan["borrow_grammar"], plan["teach"], plan["parse"]) == (25, 5, 5, 25)
