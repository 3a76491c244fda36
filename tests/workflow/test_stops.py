"""A study that is stopped at a random write, by a kill or a full disk, keeps each result whole: the old or the new."""

import os
import random
import resource
import shutil
import signal
import sys
from contextlib import chdir
from pathlib import Path

import pytest

from tests.release.first import CONFIG, WORK, run_folder, unpack
from tests.workflow.forking import in_child
from tests.workflow.stepping import Stepping
from vidgram.base.digests import file_digest
from vidgram.base.files import walk

OLD = {
    "experiments": [{"systems": ["matched"], "corpus": "films"}],
    "also_harvest": [],
    "tables": [],
    "grounding": {"tables": []},
}
NEW = OLD | {"corpora": {"films": {"harvest": {"min_words": 6}}}, "encoders": {"hue": {"frames": 2}}}
WRITES = {"os.rename", "os.remove", "os.rmdir", "os.mkdir", "os.symlink"}


def stopped_run(folder, changes, fault=None, at=None, room=0):
    """Count the writes in `writes`. At write number `at`, die, or let no file grow beyond `room` bytes."""
    os.chdir(folder)
    writes = []

    def watch(event, arguments):
        is_write = event in WRITES or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR))
        if is_write:
            writes.append(str(arguments[0]))
            if len(writes) == at and fault == "kill":
                os.kill(os.getpid(), signal.SIGKILL)
            if len(writes) == at:
                resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    sys.addaudithook(watch)
    Stepping(CONFIG, **changes).run()
    if at is None:
        # Whether a digest is cached depends on its file's age, so another run may not make those writes.
        Path("writes").write_text(str(sum(".digests" not in path for path in writes)))


def contents(path):
    if path.is_dir():
        return {name: file_digest(path / name) for name, _ in walk(path)}
    return file_digest(path) if path.exists() else None


def results(folder):
    """What a reader finds of each result. Between its two renames, a folder is the one that waits in `.ready`."""
    outputs = [run_folder("matched") / "grammar.safetensors", WORK / "datasets/films", WORK / "clips/films/hue"]
    outputs += [WORK / f"harvest/films/shard-{shard}.jsonl" for shard in range(2)]
    outputs += [WORK / f"features/films/hue/shard-{shard}" for shard in range(2)]
    return {
        path: contents(folder / path) or contents(folder / path.with_name(f".{path.name}.ready") / "0" / path.name)
        for path in outputs
    }


@pytest.fixture(scope="module")
def before(tmp_path_factory):
    with chdir(folder := unpack(tmp_path_factory.mktemp("before"))):
        assert not Stepping(CONFIG, **OLD).plan()
    return folder


@pytest.fixture(scope="module")
def after(before, tmp_path_factory):
    folder = shutil.copytree(before, tmp_path_factory.mktemp("after") / "study", True)
    assert in_child(stopped_run, folder, NEW) == 0
    assert all(results(folder)[path] != content for path, content in results(before).items())
    return folder


@pytest.mark.parametrize("seed", [*range(4), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(4, 80))])
def test_each_result_is_whole_and_none_passes_for_what_it_is_not(seed, before, after, tmp_path):
    rng, folder = random.Random(seed), shutil.copytree(before, tmp_path / "study", True)
    at = rng.randint(1, int((after / "writes").read_text()) * 9 // 10)
    assert in_child(stopped_run, folder, NEW, ["kill", "full"][seed % 2], at, rng.randrange(100)) != 0

    old, new, found = results(before), results(after), results(folder)
    assert all(found[path] in (old[path], new[path]) for path in found)
    assert contents(folder / "data") == contents(before / "data")
    with chdir(folder):
        if not Stepping(CONFIG, **OLD).plan():
            assert found == old
    assert in_child(stopped_run, folder, NEW) == 0
    assert results(folder) == new
    assert not [*folder.rglob("*.new"), *folder.rglob("*.ready")]
