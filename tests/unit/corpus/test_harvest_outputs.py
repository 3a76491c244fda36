import errno
import json
import os
import random
import resource
import signal
from pathlib import Path

import pytest

from tests.media import GERMAN, srt
from vidgram.base.errors import InputError
from vidgram.cli import main
from vidgram.harvest.run import harvest
from vidgram.subtitles.settings import HarvestSettings
from vidgram.text.selection import Selection

ENGLISH = "First we wash the leek under cold water. Then we dry it with a towel, and cut it into thin rings. "
COMMAND = ("subs", "-o", "out.jsonl", "--report", "report.json")


def files():
    return {str(path): path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("subs").mkdir()
    for name in "abc":
        Path(f"subs/{name}.srt").write_text(srt((0, 20, f"{ENGLISH} This is the end of the part that we call {name}.")))

    def call(*arguments, status=0):
        try:
            main(["harvest", *arguments])
        except SystemExit as stop:
            assert stop.code == status
        else:
            assert status == 0
        return capsys.readouterr().err

    return call


@pytest.mark.parametrize("option", ["-o", "--report"])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("subs/a.srt", None),
        ("subs/empty.srt", b""),
        ("subs/a.mp4", b"\0\0\0 ftypisom\xff\xfe"),
        ("notes", b"my notes"),
        ("talk.json", b'{"segments": [], "version": 1}'),
        ("mine.jsonl", b'{"words": ["typed", "by", "hand"]}\n'),
    ],
)
def test_nobody_elses_file_is_replaced(command, option, name, content):
    if content is not None:
        Path(name).write_bytes(content)
    before = files()
    assert f"{name} already exists" in command(*COMMAND, option, name, status=1)
    assert files() == before


def test_a_forgotten_name_a_link_and_swapped_names(command):
    command(*COMMAND)
    Path("link.jsonl").symlink_to("subs/a.srt")
    before = files()
    command("-o", "subs/a.srt", "subs/b.srt", "subs/c.srt", status=1)
    command("subs", "-o", "link.jsonl", status=1)
    command("subs", "-o", "report.json", status=1)
    command("subs", "-o", "new.jsonl", "--report", "out.jsonl", status=1)
    assert files() == before


@pytest.mark.parametrize("source", ["subs", "."])
def test_the_same_command_runs_again(command, source):
    command(source, *COMMAND[1:])
    first = Path("out.jsonl").read_text()
    command(source, *COMMAND[1:])
    assert Path("out.jsonl").read_text() == first
    assert [json.loads(line)["language"] for line in first.splitlines()] == ["en"] * 9


def test_a_wrong_language_fails_and_leaves_the_old_harvest(command):
    before = files()
    assert "nothing was written" in command(*COMMAND, "--language=de", status=1)
    assert files() == before
    command(*COMMAND)
    before = files()
    message = command(*COMMAND, "--language=de", status=1)
    assert "No sentence was kept" in message and "other language: 3" in message and "--language" in message
    with pytest.raises(InputError, match="left as it was"):
        harvest(["subs"], Path("out.jsonl"), HarvestSettings(language="de"))
    assert files() == before
    Path("subs/stray.srt").write_text(srt((0, 9, GERMAN)))
    assert "earlier harvest was in 'en'" in command(*COMMAND, "--language=de", status=1)
    assert Path("out.jsonl").read_bytes() == before["out.jsonl"]


def test_one_shard_of_several_may_be_empty(command):
    reports = [harvest(["subs"], Path("out.jsonl"), HarvestSettings(), selection=Selection(at, 6)) for at in range(6)]
    counts = [report.kept["sentences"] for report in reports]
    assert (min(counts), sum(counts)) == (0, 9)


def stopped(arguments, bytes_allowed, renames_allowed, is_kill):
    """Harvest in a child process, which the system stops at a file's given size, or which stops at a rename."""
    if child := os.fork():
        return os.waitpid(child, 0)[1]
    try:
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL if is_kill else signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (bytes_allowed, bytes_allowed))
        rename, allowed = os.replace, iter(range(renames_allowed))

        def replace(*paths):
            if next(allowed, None) is not None:
                return rename(*paths)
            if is_kill:
                os.kill(os.getpid(), signal.SIGKILL)
            raise OSError(errno.ENOSPC, "No space left on device")

        os.replace = replace
        main(["harvest", *arguments])
        os._exit(0)
    finally:
        os._exit(1)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_stopped_at_any_write_the_old_result_or_the_new_one_is_whole(command):
    arguments, outputs = (*COMMAND, "--set=max_words=8"), ("out.jsonl", "report.json")
    command(*arguments)
    new = files()
    command(*COMMAND)
    old = files()
    rng, seen = random.Random(0), set()
    largest = max(len(new[name]) for name in outputs)
    stops = [(rng.randrange(largest), 9) for _ in range(10)] + [(largest, count) for count in [*range(5)] * 2]
    for number, (size, renames) in enumerate(stops):
        for name in outputs:
            Path(name).write_bytes(old[name])
        status = stopped(arguments, size, renames, is_kill=number % 2)
        now = {name: content for name, content in files().items() if not name.startswith(".")}
        assert all(now[name] in (old[name], new[name]) for name in now)
        assert old.keys() - now.keys() <= {"report.json"}
        replaced = tuple(now.get(name) == new[name] for name in outputs)
        assert "report.json" not in now or replaced[0] == replaced[1]
        assert (status == 0) == all(replaced)
        assert size == largest or now == old
        seen.add(replaced)
    assert {(False, False), (True, False), (True, True)} == seen
    command(*arguments)
