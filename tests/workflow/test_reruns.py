"""A result belongs to today's inputs, only a real change makes it again, and absent files cost nothing."""

import os
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from tests.release.first import CONFIG, WORK, run_folder, unpack
from tests.workflow.running import Workflow
from tests.workflow.stepping import Stepping, ThroughSnakemake
from vidgram.base import digests
from vidgram.base.errors import InputError
from vidgram.reruns.ledger import Ledger
from vidgram.study.steps import Steps
from vidgram.text.sentences import read_sentences
from vidgram.video import extract
from vidgram.video.catalogue import read_catalogues
from vidgram.video.store import Store

Scheduler = Stepping
MATCHED = {"experiments": [{"systems": ["matched"], "corpus": "films"}], "also_harvest": [], "tables": []}
MATCHED["grounding"] = {"tables": []}
LISTED = MATCHED | {"experiments": [], "also_harvest": ["listed"]}
ENCODER = """
from pathlib import Path

from brightness import SCALE
from vidgram.video import extract
from vidgram.video.encoders import Encoder

class Bright(Encoder):
    def __init__(self, settings, label):
        super().__init__(settings)
        self.gain = label
        if Path("fail").exists():
            extract.write_store = None

    def forward(self, clips):
        return SCALE * self.gain * clips.mean((1, 3, 4))
"""
OBJECTIVE = """
from vidgram.training.objective import Objective

class Sharp(Objective):
    def loss(self, batch, forest):
        return SIGN forest.span_marginals().square().sum((1, 2))
"""


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(unpack(tmp_path_factory.mktemp("finished")))
        Stepping(CONFIG).run()
        return Path.cwd()


@pytest.fixture(autouse=True, params=[Stepping, ThroughSnakemake])
def scheduler(request, monkeypatch):
    """Each guarantee holds for the scripts alone, and through the real Snakemake."""
    monkeypatch.setitem(globals(), "Scheduler", request.param)


@pytest.fixture(autouse=True)
def copied(finished, tmp_path, monkeypatch):
    """With new dates and in another place. Files count as settled at once, so that their digests are remembered."""
    monkeypatch.chdir(shutil.copytree(finished, tmp_path / "copy {2023} [a]*", True, copy_function=shutil.copy))
    monkeypatch.setattr(digests, "_CLOCK_STEP", 0)
    assert not Stepping(CONFIG).plan()


def plan(**changes):
    return Scheduler(CONFIG, **changes).plan()


def run(**changes):
    return Scheduler(CONFIG, **changes).run()


def files(pattern):
    return sorted(Path("data").glob(pattern))


def overwrite(file, content):
    """As `cp -p` does, which leaves the date as it was."""
    status = file.stat()
    file.write_bytes(content)
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))


def weights(system="matched"):
    return (run_folder(system) / "grammar.safetensors").read_bytes()


def test_dates_and_stray_files_rerun_nothing():
    for file in files("**/*"):
        os.utime(file)
    for folder in ("subtitles", "transcripts", "videos", "features", "listed", "weights/tiny-masked-bert"):
        Path("data", folder, "README.md").write_text("Notes.")
    Path("data/subtitles/thumbnail.jpg").write_bytes(b"\xff")
    shutil.copy(files("videos/*.mp4")[0], "data/videos/unwanted.mp4")
    Path("data/listed/sheet.csv").write_bytes(Path("data/listed/sheet.csv").read_bytes().replace(b"\n", b"\r\n"))
    assert not plan()


def test_a_second_look_reads_no_file(monkeypatch):
    monkeypatch.setattr(digests.hashlib, "file_digest", None)
    assert not plan()


def test_labels_and_the_machine_rerun_nothing_and_matching_only_what_matches():
    labels = {"encoders": {"hue": {"label": "New"}}, "span_encoders": {"bert": {"label": "New"}}}
    assert not plan(**labels, threads=2, compute={"checkpoint_every": 5, "device": "auto"}, video={"timeout": 9})
    assert plan(training={"matching": {"margin": 0.5}}) == {"train": 1}


def test_the_data_may_move_and_new_work_finds_it():
    Path("data").rename(moved := Path("vids {2023}").absolute())
    assert not plan(data=str(moved))
    assert all(Path(e.file).is_file() for e in read_catalogues(WORK.glob("catalogues/listed/*.json")).entries)
    assert run(**MATCHED, data=str(moved), seeds=[1110, 1]) == {"train": 1}


def test_features_overwritten_in_place_retrain_their_readers():
    before, (file, other) = weights(), files("features/*")[:2]
    overwrite(file, other.read_bytes())
    assert run() == {"catalogue_videos": 2, "import_features": 2, "index_clips": 1, "train": 1}
    assert weights() != before


def test_a_video_replaced_by_one_of_its_size_is_extracted_again():
    videos = files("videos/*")
    size = max(video.stat().st_size for video in videos)
    padded = [video.read_bytes().ljust(size, b"\0") for video in videos]
    overwrite(videos[2], padded[2])
    assert run(**MATCHED) == {"catalogue_videos": 1, "extract_features": 1}
    before = weights()
    overwrite(videos[2], padded[3])
    assert run(**MATCHED)["extract_features"] == 1 and weights() != before


def test_a_harvest_that_gives_the_same_sentences_stops_there():
    for _ in range(2):
        with files("subtitles/*")[0].open("a") as file:
            file.write("\n")
        worked = run(**MATCHED)
    assert worked == {"harvest": 2}


def test_weights_changed_under_their_name_rerun_their_readers():
    before, (file,) = weights(), files("weights/*/model.safetensors")
    save_file({name: 2 * array for name, array in load_file(file).items()}, file, {"format": "pt"})
    assert plan() == {"encode_phrases": 1, "train": 1, "encode_captions": 1, "train_phrases": 1}
    assert run(**MATCHED) == {"encode_phrases": 1, "train": 1} and weights() != before


def test_a_hub_model_is_known_by_its_cached_revision(monkeypatch):
    cache, changes = Path("hub/models--some--bert").absolute(), {"span_encoders": {"bert": {"weights": "some/bert"}}}
    monkeypatch.setenv("HF_HUB_CACHE", str(cache.parent))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(cache.parent))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    (cache / "refs").mkdir(parents=True)

    def publish(revision):
        shutil.copytree("data/weights/tiny-masked-bert", cache / "snapshots" / revision)
        (cache / "refs/main").write_text(revision)

    publish("a" * 40)
    run(**MATCHED | changes)
    assert not plan(**changes)
    publish("b" * 40)
    assert plan(**changes) == {"encode_phrases": 1, "train": 1}
    shutil.rmtree(cache)
    assert not plan(**changes)


def test_an_edit_to_a_users_code_reruns_it_and_what_it_left_half_done_is_not_used(monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    changes = MATCHED | {"encoders": {"hue": {"kind": "bright:Bright", "options": {"label": 1}}}}

    def edit(text):
        Path("brightness.py").write_text(text)
        for module in ("bright", "brightness"):
            sys.modules.pop(module, None)

    def rows():
        return np.concatenate([Store(store).rows for store in sorted(WORK.glob("features/films/hue/*/hue"))])

    Path("bright.py").write_text(ENCODER)
    edit("SCALE = 1")
    run(**changes)
    before = rows()
    edit("SCALE = 1  # As it is.")
    assert not plan(**changes)
    other = {"encoders": {"hue": {"kind": "bright:Bright", "options": {"label": 2}}}}
    assert plan(**changes | other)["extract_features"] == 2
    edit("SCALE = 2")
    Path("fail").touch()
    with monkeypatch.context() as patch, pytest.raises((TypeError, SystemExit)):
        patch.setattr(extract, "write_store", extract.write_store)
        run(**changes)
    Path("fail").unlink()
    assert list(WORK.glob("features/films/hue/*.resume/*/*.npz")) and (rows() == before).all()
    edit("SCALE = 4")
    assert run(**changes) == {"extract_features": 2, "index_clips": 1, "train": 1}
    assert (rows() == 4 * before).all()


def test_an_edit_to_a_users_objective_retrains(monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    changes = MATCHED | {"systems": {"matched": {"training": {"objectives": {"mine": {"kind": "sharp:Sharp"}}}}}}
    learnt = []
    for sign in "+-":
        Path("sharp.py").write_text(OBJECTIVE.replace("SIGN", sign))
        sys.modules.pop("sharp", None)
        assert run(**changes) == {"train": 1}
        learnt.append(weights())
    assert learnt[0] != learnt[1]


def test_a_run_follows_the_grammar_that_it_starts_from_and_its_development_trees():
    start = shutil.copytree(run_folder("plain"), Path("data/start"))
    training = {"start_from": "start", "development": {"trees": "references/instructions.trees"}}
    changes = MATCHED | {"systems": {"matched": {"training": training}}}
    assert run(**changes) == {"train": 1}
    trees = Path("data/references/instructions.trees")
    for file in (trees, start / "grammar.safetensors"):
        content = file.read_bytes()
        file.write_bytes(content[:-1])
        assert plan(**changes) == {"train": 1}
        file.write_bytes(content)
    assert not plan(**changes)


def test_a_run_waits_for_the_grammar_of_its_own_study_that_it_starts_from():
    started = {"matched": {"training": {"start_from": str(run_folder("plain").resolve())}}}
    both = [experiment | {"systems": ["plain", "matched"]} for experiment in MATCHED["experiments"]]
    changes = MATCHED | {"systems": started, "experiments": both}
    assert run(**changes) == {"train": 1}
    assert plan(**changes | {"systems": started | {"plain": {"training": {"beta1": 0.5}}}}) == {"train": 2}


def test_a_failed_retraining_leaves_the_grammar_but_not_as_current():
    before, changes = weights(), MATCHED | {"training": {"learning_rate": 1e30}}
    with pytest.raises(SystemExit):
        run(**changes)
    assert weights() == before and plan(**changes) == {"train": 1}
    assert Ledger().is_outdated(Steps(Stepping(CONFIG, **changes).study).train("matched", "films", "all", 1110))
    assert not plan()


def test_a_damaged_or_deleted_result_is_made_again():
    (run_folder("plain") / "grammar.safetensors").write_bytes(b"")
    next(WORK.glob("supplied/*/*/*/*/rows.npy")).unlink()
    worked = run()
    assert (worked["import_features"], worked["index_clips"], worked["train"]) == (1, 0, 1) and weights("plain")


@pytest.mark.parametrize("content", [b"", b'{"format": "vidg'])
def test_an_emptied_or_truncated_record_is_not_current(content):
    record = run_folder("plain") / "run.json"
    record.write_bytes(record.read_bytes().replace(b"\n", b"\r\n"))
    assert not plan()
    record.write_bytes(content)
    assert run()["train"] == 1 and record.stat().st_size > 100


def test_tokenized_text_is_only_split_at_blanks_and_its_files_are_watched():
    (text := Path("data/cut/lines.tok")).parent.mkdir()
    text.write_text("Do n't Stop .\n")
    changes = LISTED | {"corpora": {"listed": {"text": ["cut"], "videos": None, "tokenized": True}}}
    run(**changes)
    assert next(read_sentences(WORK / "datasets/listed/sentences.jsonl")).words == ("Do", "n't", "Stop", ".")
    text.write_text("Go on .\n")
    assert plan(**changes) == {"harvest": 1, "build_dataset": 1}


def test_work_that_is_asked_for_is_done_again():
    workflow, record = Workflow(Path.cwd(), CONFIG), run_folder("plain") / "run.json"
    before = record.read_bytes()
    workflow.run(record, "--force")
    assert record.read_bytes() != before and "train" not in plan()


@pytest.mark.parametrize(
    ("pattern", "gone"),
    [
        ("subtitles/*", 2),
        ("subtitles/*", 4),
        ("videos/*", 4),
        ("features/*", 3),
        ("listed/*.txt", 1),
    ],
)
def test_absent_files_stop_the_study_and_their_return_reruns_nothing(pattern, gone):
    away = {file: file.rename(f"away-{file.name}") for file in files(pattern)[:gone]}
    with pytest.raises(InputError, match=r"Nothing was replaced.*allow_missing=true"):
        plan()
    for file, place in away.items():
        place.rename(file)
    assert not plan()


def test_files_that_go_after_the_plan_stop_the_job():
    stepping = Stepping(CONFIG, corpora={"listed": {"harvest": {"min_words": 3}}})
    step = Steps(stepping.study).harvest("listed", 0)
    before = Path(step.path).read_bytes()
    files("listed/*.txt")[0].unlink()
    with pytest.raises(SystemExit):
        stepping.do(step)
    assert Path(step.path).read_bytes() == before


def test_a_loss_may_be_small_or_asked_for():
    files("subtitles/*")[0].unlink()
    assert "harvest" in plan()
    sheet = Path("data/listed/sheet.csv")
    sheet.write_text("".join(sheet.read_text().splitlines(True)[:2]))
    assert "harvest" in plan(**LISTED)
    files("subtitles/*")[0].unlink()
    assert run(**MATCHED, allow_missing=True)["train"] == 1
    assert not plan(**MATCHED)


def test_videos_that_were_deleted_on_purpose_need_not_return_for_another_seed():
    shutil.rmtree("data/videos")
    assert run(**MATCHED, seeds=[1110, 1], allow_missing=True) == {"train": 1}
    with pytest.raises(InputError, match="data/videos does not exist"):
        plan(**MATCHED, encoders={"hue": {"frames": 2}}, allow_missing=True)
