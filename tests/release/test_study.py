"""A study that the first release finished computes nothing costly again, unless it has changed since."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest

from tests.release.first import CONFIG, WORK, run_folder, unpack
from tests.workflow.running import Workflow
from tests.workflow.stepping import Stepping, ThroughSnakemake
from vidgram.base.errors import InputError
from vidgram.recipes.records import read_run

# The catalogue of `listed` holds the whole paths of its videos, and the first release made it in another folder.
MOVED = {"catalogue_videos": 1, "build_dataset": 1}
CHEAP = {"copy_references": 1} | MOVED


@pytest.fixture(autouse=True)
def first(tmp_path, monkeypatch):
    monkeypatch.chdir(unpack(tmp_path))


def first_of(pattern):
    return min(Path("data").glob(pattern))


def test_snakemake_plans_only_cheap_jobs():
    plan = Workflow(Path.cwd(), CONFIG).plan("all")
    again = {"parse", "parse_baseline", "score_run", "score_pointing", "summarise_corpus"}
    shown = {"collect_runs", "write_table", "write_grounding_table", "sample_clips", "count_symbols", "write_page"}
    assert plan.keys() == {*CHEAP, *again, *shown, "all"}
    assert plan["build_dataset"] == 1


def test_all_that_was_costly_stays_byte_for_byte():
    files = [file for file in (*Path("results").rglob("*"), *WORK.rglob("*")) if file.is_file()]
    before = {file: file.read_bytes() for file in files}
    assert Stepping(CONFIG).run() == {"copy_references": 1, "catalogue_videos": 1}
    changed = {file for file, content in before.items() if file.read_bytes() != content}
    assert changed <= {WORK / "references/gold.trees", WORK / "catalogues/listed/shard-0.json"}
    assert not Stepping(CONFIG).plan()


def test_a_trial_of_other_settings_does_not_spoil_it():
    assert Stepping(CONFIG, systems={"plain": {"training": {"epochs": 3}}}).plan()["train"] == 1
    with pytest.raises(InputError, match=r"voted/films/all/seed-1110 would be trained.*Use the recipe auto"):
        Stepping(CONFIG, training={"epochs": 3}).plan()
    assert Stepping(CONFIG).plan() == CHEAP


@pytest.mark.parametrize(
    ("changes", "rule"),
    [
        ({"corpora": {"films": {"harvest": {"min_words": 3}}}}, "harvest"),
        ({"corpora": {"films": {"text": ["transcripts"]}}}, "harvest"),
        ({"encoders": {"hue": {"frames": 2}}}, "extract_features"),
        ({"grounding": {"model": {"size": 16}}}, "train_comma"),
        ({"grounding": {"flickr30k": {"regions": {"count": 5}}}}, "extract_regions"),
    ],
)
def test_what_was_made_with_other_settings_is_due(changes, rule):
    assert rule in Stepping(CONFIG, **changes).plan()


@pytest.mark.parametrize(
    ("pattern", "rule"),
    [
        ("subtitles/*", "harvest"),
        ("listed/*.txt", "harvest"),
        ("videos/*", "extract_features"),
        ("features/*", "import_features"),
        ("weights/*/model.safetensors", "encode_phrases"),
        ("flickr30k/train.txt", "encode_captions"),
        ("crowds/videos/*", "encode_segments"),
    ],
)
def test_what_was_made_from_other_files_is_due(pattern, rule):
    file = first_of(pattern)
    file.write_bytes(file.read_bytes()[:-1] + b"~")
    assert rule in Stepping(CONFIG).plan()


def test_the_punctuator_that_it_trained_is_watched_and_is_needed():
    assert Stepping(CONFIG).plan() == CHEAP
    with (WORK / "punctuators/own/config.json").open("a") as file:
        file.write("\n")
    assert Stepping(CONFIG).plan()["harvest"] == 2
    shutil.rmtree(WORK / "punctuators/own")
    with pytest.raises(InputError, match="Give it a `model`, or remove"):
        Stepping(CONFIG).plan()


def test_an_old_record_never_vouches_for_a_new_result():
    assert ThroughSnakemake(CONFIG, systems={"plain": {"training": {"epochs": 1}}}).run()["train"] == 1
    (run_folder("plain") / ".grammar.json.receipt").unlink()
    assert Stepping(CONFIG).plan()["train"] == 1


def test_a_harvest_that_is_made_again_to_the_same_effect_trains_nothing():
    os.utime(first_of("subtitles/*"))
    before = {system: (run_folder(system) / "run.json").read_bytes() for system in ("plain", "matched", "voted")}
    assert Stepping(CONFIG, grounding={"tables": []}).run()["harvest"] == 2
    assert {system: (run_folder(system) / "run.json").read_bytes() for system in before} == before


@pytest.mark.parametrize("folder", ["subtitles", "videos", "features"])
def test_a_disk_that_is_not_mounted_stops_it_and_costs_nothing(folder):
    Path("data", folder).rename("away")
    Path("data", folder).mkdir()
    with pytest.raises(InputError, match="Nothing was replaced"):
        Stepping(CONFIG).plan()
    Path("away").replace(Path("data", folder))
    assert Stepping(CONFIG).plan() == CHEAP


def test_the_retired_recipes_run_still_counts():
    Workflow(Path.cwd(), CONFIG).run("table1")
    table = Path("results/first/tables/table1.md").read_text()
    assert all(text in table for text in ("| Voted ", "best", "sentence endings at weight 0.45", "right-edge bonus"))


def test_an_interrupted_run_resumes():
    system = "plain"
    finished = run_folder(system).rename("finished")
    shutil.copytree(Path("stopped", system), run_folder(system))
    assert Stepping(CONFIG).run()["train"] == 1
    assert read_run(run_folder(system) / "run.json")["resumed_at"] == [5]
    ours, theirs = (read_run(folder / "run.json")["curve"][-1]["kl"] for folder in (run_folder(system), finished))
    np.testing.assert_allclose(ours, theirs, atol=1e-4)
