"""What a study reads, as its steps say it and `vidgram doctor` reports it."""

from pathlib import Path

import pytest

from vidgram.base.settings import overlay
from vidgram.study.doctor import examine, needs_ffmpeg
from vidgram.study.layers import load_study

ROOT = Path(__file__).parents[2]
OWN = {
    "study": "mine",
    "data": "data",
    "corpora": {"talk": {"label": "Talk", "description": "talk", "text": ["talk"]}},
    "benchmarks": {"test": {"label": "Test", "trees": "test.trees", "references": "mine"}},
    "systems": {"mine": {"label": "Mine"}},
    "experiments": [{"systems": ["mine"], "corpus": "talk", "benchmarks": ["test"]}],
}


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def states(study):
    return {finding.subject: finding.state for finding in examine(study)}


def in_data(found):
    return {subject.removeprefix("data/") for subject in found if subject.startswith("data/")}


def test_every_input_of_comma_is_listed():
    study = load_study({}, [ROOT / "configs/comma.yaml"])
    found = states(study)
    videos = {"howto100m/videos", "benchmarks/youcook2/videos"}
    assert in_data(found) - videos == {
        "howto100m/raw_caption.zip",
        "benchmarks/youcook2/youcookii_annotations_trainval.json",
        *(f"weights/{name}" for name in ("s3d_howto100m.pth", "s3d_dict.npy")),
        *(f"interactions/final_dataset_{name}.pkl" for name in ("segments", "annotations")),
        *(source.path for source in study.sources.values() if source.name == "nltk-tagger"),
        *(path for path in study.sources if path.startswith("flickr30k/") and not path.endswith("images")),
    }
    assert in_data(found) - videos <= set(study.sources)
    assert {found[f"data/{name}"] for name in videos} == {"to fetch"} and found["data/flickr30k/regions"] == "MISSING"
    assert {"google-bert/bert-base-uncased", "oliverguhr/fullstop-punctuation-multilang-large"} <= set(found)
    assert {"ffmpeg", "yt-dlp"} <= set(found)


def test_every_input_of_the_paper_is_listed_and_has_a_source():
    study = load_study({}, [ROOT / "configs/paper.yaml"])
    found, config = states(study), study.config
    files = in_data(found) - {"howto100m/videos"}
    assert files <= set(study.sources)
    named = {corpus.captions.file for corpus in config.corpora.values() if corpus.captions}
    named |= {name for entry in config.benchmarks.values() for name in (entry.captions.file, entry.benepar)}
    assert named | {"howto100m/raw_caption.zip", "weights/s3d_dict.npy"} <= files
    for expert in study.experts("howto100m"):
        entry = config.encoders[expert]
        assert all(name in files or name in found for name in (entry.weights, entry.vectors) if name)
    assert {"benepar", "torchvision", "ffprobe"} <= set(found)


def test_own_code_a_saved_grammar_and_development_trees_are_looked_for():
    training = {
        "start_from": "first",
        "development": {"trees": "dev.trees"},
        "objectives": {"mine": "doctored:Decisive"},
    }
    study = load_study(OWN | {"training": training})
    wanted = ["data/first/grammar.json", "data/first/grammar.safetensors"]
    wanted += ["data/dev.trees", "data/talk", "data/test.trees", "doctored:Decisive"]
    assert {name for name, state in states(study).items() if state == "MISSING"} == set(wanted)

    Path("doctored.py").write_text("raise SystemExit('The doctor must not run this.')")
    for name in wanted[:-1]:
        Path(name).mkdir(parents=True)
    assert {states(study)[name] for name in wanted} == {"ok"}
    assert not needs_ffmpeg(study)


def test_another_tools_trees_are_looked_for():
    outside = {
        "systems": {"theirs": {"label": "Theirs", "origin": "a parser", "trees": {"test": "theirs.trees"}}},
        "experiments": [{"systems": ["theirs"], "benchmarks": ["test"]}],
    }
    found = states(load_study(OWN | outside))
    assert in_data(found) == {"test.trees", "theirs.trees"} and found["data/theirs.trees"] == "MISSING"


@pytest.mark.parametrize("name", ["open", "published", "comma-clips"])
def test_the_other_configs_can_be_examined(name):
    assert "disk" in states(load_study({}, [ROOT / f"configs/{name}.yaml"]))


def test_a_language_that_needs_the_extra_is_named():
    japanese = {"corpora": {"talk": {"harvest": {"language": "ja"}}}}
    assert "sudachipy" in states(load_study(overlay(OWN, japanese))) and "sudachipy" not in states(load_study(OWN))


def test_the_comma_example_lacks_nothing_but_needs_ffmpeg():
    study = load_study({}, [ROOT / "configs/comma-example.yaml"])
    assert needs_ffmpeg(study)
    assert {state for name, state in states(study).items() if not name.startswith("ff")} <= {"ok", "note"}
