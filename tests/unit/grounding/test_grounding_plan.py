"""The config's `grounding`, and the tables made from it."""

import pandas as pd
import pytest

from tests.workflow.running import ROOT
from vidgram.base.errors import InputError
from vidgram.base.settings import overlay
from vidgram.grounding.scores import Scores
from vidgram.grounding.tables import write_table
from vidgram.study.grounding import GroundingPlan
from vidgram.study.plan import Study
from vidgram.study.reading import read_config

CONFIG = overlay(read_config(ROOT / "config.yaml"), read_config(ROOT / "configs/comma.yaml"))


def plan(seeds=(1,), **changes):
    return GroundingPlan(Study(overlay(CONFIG, {"seeds": seeds, "grounding": changes})))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"systems": {"full": {"corpus": "howto"}}}, "systems.full.corpus: 'howto' is not among.*howto100m"),
        ({"systems": {"full": {"encoder": "colour"}}}, "'colour' is not among the encoders with a grid"),
        ({"systems": {"full": {"text_encoder": "bert"}}}, "text encoders: milnce"),
        ({"systems": {"full": {"model": {"layers": ["full", "cross"]}}}}, "systems.full.model: layers must"),
        ({"training": {"epoch": 1}}, "did you mean 'epochs'"),
        ({"systems": {"full": {"held_out": 0}}}, "set systems.full.held_out"),
        ({"systems": {"full": {"held_out": 0.5}}}, "the same videos"),
        ({"flickr30k": {"model": {"layers": ["full"]}}}, "needs a cross-attention"),
        ({"flickr30k": {"training": {"word_weight": 0}}}, "cross-0.training: .*both 0"),
        ({"flickr30k": {"regions": {"detector": "detr"}}}, "either supplied or detector"),
        ({"tables": [{"name": "a", "benchmark": "flickr30k", "systems": ["comma"]}]}, "tables.a.systems"),
        ({"pictures": [{"name": "pointing", "system": "comma"}]}, "named pointing"),
        ({"pictures": [{"name": "a", "system": "comma", "grammar": "right"}]}, "pictures.a.grammar"),
    ],
)
def test_bad_settings_are_named(changes, message):
    with pytest.raises(InputError, match=message):
        plan(**changes)


def test_labels_and_the_rollout_retrain_nothing():
    renamed = plan(systems={"comma": {"label": "new"}}, text_encoders={"milnce": {"label": "new"}}, rollout="scaled")
    assert renamed.run("comma") == plan().run("comma") != plan(model={"cross_residual": False}).run("comma")


def test_a_picture_says_if_its_grammar_was_chosen_on_trees():
    chosen = {"training": {"development": {"trees": "dev.trees", "choose": "f1"}}}
    assert "chosen by F1 on dev.trees" in GroundingPlan(Study(overlay(CONFIG, chosen))).note("constituents")
    assert "chosen" not in plan().note("constituents")


def test_a_table_has_seeds_then_baselines_then_published_values(tmp_path):
    table = {"name": "t", "benchmark": "interactions", "systems": ["comma", "full"]}
    made = plan(seeds=(1, 2), systems={"full": {"label": "=1|2"}}, tables=[table])
    files = [tmp_path / file for file in made.scores("t")]
    for file, value in zip(files, [10, 20, 50, 50], strict=True):
        Scores({"One": value, "Two": 1}, {"The centre": {"One": 5, "Two": 6}}, ["9 boxes."]).write(file)
    write_table(made.layout("t"), files, *(tmp_path / name for name in ("t.csv", "t.md", "t.tex")))
    text = (tmp_path / "t.md").read_text()
    assert text.splitlines()[2:6] == [
        "| CoMMA | 2 | 15.00 ± 7.07 | 1.00 ± 0.00 |",
        r"| =1\|2 | 2 | 50.00 ± 0.00 | 1.00 ± 0.00 |",
        "| The centre | \N{EN DASH} | 5.00 | 6.00 |",
        "| *CoMMA (published)* | *\N{EN DASH}* | *55.80* | *\N{EN DASH}* |",
    ]
    assert all(part in text for part in ("9 boxes.", "a hundredth of HowTo100M", "S3D"))
    assert pd.read_csv(tmp_path / "t.csv").query("system == 'full'").label.unique().tolist() == ["'=1|2"]
