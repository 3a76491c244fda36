"""What a study reads, as its steps say it and `vidgram doctor` reports it."""

import hashlib
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.programs import install
from vidgram.base.errors import InputError
from vidgram.base.settings import overlay
from vidgram.reruns.receipt import KIND, Receipt
from vidgram.study.doctor import examine, needs_ffmpeg, verdict
from vidgram.study.layers import load_study
from vidgram.study.needs import planned_steps

ROOT = Path(__file__).parents[2]
PAPER = [ROOT / "configs/paper.yaml"]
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
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    monkeypatch.delenv("HOWTO100M_USER", raising=False)


def states(study, target="all"):
    return {finding.subject: finding.state for finding in examine(study, [target])}


def detail(study, subject, target="all"):
    return next(finding.detail for finding in examine(study, [target]) if finding.subject == subject)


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
    assert {"ffmpeg", "yt-dlp[default,deno]"} <= set(found)


def test_every_input_of_the_paper_is_listed_and_has_a_source():
    study = load_study({}, [ROOT / "configs/paper.yaml"])
    found, config = states(study), study.config
    files = in_data(found) - {"howto100m/videos"}
    assert files <= set(study.sources)
    named = {corpus.captions.file for corpus in config.corpora.values() if corpus.captions}
    named |= {name for entry in config.benchmarks.values() for name in (entry.captions.file, entry.benepar)}
    assert named | {"howto100m/sentencified_htm_1200k.json", "weights/s3d_dict.npy"} <= files
    for expert in study.experts("howto100m"):
        entry = config.encoders[expert]
        assert all(name in files or name in found for name in (entry.weights, entry.vectors) if name)
    assert {"benepar", "torchvision", "ffprobe"} <= set(found)


def test_the_verdict_begins_with_the_dead_sources_and_each_says_where_to_turn(no_ffmpeg):
    findings = examine(load_study({}, PAPER))
    dead = ["data/weights/s3d_dict.npy", "data/weights/s3d_howto100m.pth"]
    assert [finding.subject for finding in findings[:3]] == [*dead, "HOWTO100M_USER"]
    for finding, place in zip(findings, ["issues/14", "issues/14", "yt-dlp"], strict=False):
        assert place in finding.detail
    _, first, second, third, *_ = verdict(findings).splitlines()
    assert ", ".join(dead) in first and "HOWTO100M_USER" in second and "ffmpeg" in third


def test_a_mirror_a_login_and_the_other_subtitles_lift_those_obstacles():
    Path("netrc").write_text("default login reader password made-up")
    assert not {"DEAD", "MISSING"} & set(states(load_study({"mirror": "http://127.0.0.1"}, PAPER)).values())
    found = states(load_study({}, [*PAPER, ROOT / "configs/sentencified.yaml"]))
    assert found["data/howto100m/sentencified_htm_1200k.json"] == "to fetch"
    assert "data/howto100m/raw_caption.zip" not in found


def test_a_dead_source_is_no_obstacle_once_its_readers_have_finished():
    study = load_study({"corpora": {"howto100m": {"substitute": None}}}, PAPER)
    first, *others = (step for step in planned_steps(study) if "/harvest/howto100m/" in step.path)
    for finished, state in (others, "DEAD"), ([first], "note"):
        for step in finished:
            Receipt("", {}, {}, "", {}, 0).write(step.beside(KIND))
        assert states(study)["data/howto100m/raw_caption.zip"] == state


def test_the_first_rung_has_nothing_in_its_way(no_ffmpeg, monkeypatch):
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=1e11))
    found = states(load_study({}, [ROOT / "configs/paper-text.yaml"]))
    assert set(found.values()) <= {"to fetch", "note", "ok"}
    assert all(subject.startswith("data/") for subject in found.keys() - {"disk", "downloads", "GPU"})


def test_a_copy_of_the_weights_is_checked():
    (copy := Path("data/weights/s3d_dict.npy")).parent.mkdir(parents=True)
    copy.write_bytes(b"words")
    assert "NOT the published file" in detail(load_study({}, PAPER), str(copy))
    same = {"sources": {"mil-nce-dictionary": {"sha1": hashlib.sha1(b"words").hexdigest()}}}
    assert states(load_study(same, PAPER))[str(copy)] == "ok"


def test_a_target_needs_only_what_leads_to_it():
    in_domain = {"name": "cooking", "caption": "", "rows": [{"systems": ["c-pcfg"], "corpora": ["youcook2"]}]}
    study = load_study({"tables": [in_domain]}, PAPER)
    releases = {f"pentathlon/challenge-release-{number}-YouCook2-experts.tar.gz" for number in (1, 2)}
    assert in_data(found := states(study, "cooking")) == {*releases, "weights/benepar_en3.zip"}
    assert not {"torchvision", "HOWTO100M_USER"} & set(found)
    assert "videos" in detail(study, "disk") and "videos" not in detail(study, "disk", "cooking")
    with pytest.raises(InputError, match=r"no target 'figure9'.*cooking, figure2"):
        examine(study, ["figure9"])
    comma = load_study({}, [ROOT / "configs/comma.yaml"])
    assert "data/flickr30k/regions" in states(comma, "table5").keys() - states(comma, "pointing").keys()


def test_an_archive_counts_whole_and_once():
    sources = {
        name: {"path": name, "address": "http://127.0.0.1/all.zip", "member": name, "size": 2e6, "archive_size": 3e8}
        for name in ("talk", "test.trees")
    }
    study = load_study(OWN | {"sources": sources})
    assert "roughly 300 MB" in detail(study, "downloads")
    details = " ".join(finding.detail for finding in examine(study))
    assert "downloads 4 MB, archives 300 MB" in details and "the archive of" not in details
    sources["talk"]["archive_size"] = None
    assert any("the archive of talk" in finding.detail for finding in examine(load_study(OWN | {"sources": sources})))


def test_a_card_that_needs_another_build_is_named(tmp_path, monkeypatch):
    install(tmp_path / "bin", monkeypatch, nvidia_smi="echo 'Tesla V100, 580.95.05, 7.0'")
    assert "cu126" in detail(load_study(OWN), "GPU")
    assert "GPU" not in states(load_study(OWN | {"compute": {"device": "cpu"}}))


def test_own_code_a_saved_grammar_and_development_trees_are_looked_for():
    training = {
        "start_from": "first",
        "development": {"trees": "dev.trees"},
        "objectives": {"mine": "doctored:Decisive"},
    }
    study = load_study(OWN | {"training": training})
    saved = ["data/first/grammar.json", "data/first/grammar.safetensors"]
    wanted = [*saved, "data/dev.trees", "data/talk", "data/test.trees", "doctored:Decisive"]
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


@pytest.mark.parametrize("name", ["english", "video", "three-models", "published", "comma-clips", "ptb"])
def test_the_other_configs_can_be_examined(name):
    assert "disk" in states(load_study({}, [ROOT / f"configs/{name}.yaml"]))


def test_a_language_that_needs_the_extra_is_named():
    japanese = {"corpora": {"talk": {"harvest": {"language": "ja"}}}}
    assert "sudachipy" in states(load_study(overlay(OWN, japanese))) and "sudachipy" not in states(load_study(OWN))


def test_the_comma_example_lacks_nothing_but_needs_ffmpeg():
    study = load_study({}, [ROOT / "configs/comma-example.yaml"])
    assert needs_ffmpeg(study)
    assert {state for name, state in states(study).items() if not name.startswith("ff")} <= {"ok", "note"}
