import pytest

from vidgram.base.errors import InputError
from vidgram.sources.settings import FetchSettings
from vidgram.sources.videos import PASSWORD_VARIABLE, USER_VARIABLE, fetch_videos

FILES = {"-a.mp4": b"first" * 100, "b.webm": b"second"}


@pytest.fixture
def fetch(server, tmp_path):
    (server.folder / "dataset").mkdir()
    for name, content in FILES.items():
        (server.folder / "dataset" / name).write_bytes(content)
    local = {"address": server.videos, "page": server.address + "/dataset/{id}.mp4", "download": {"wait": 0}}
    return lambda videos, **keys: fetch_videos(videos, tmp_path / "videos", FetchSettings(**local, **keys))


def test_what_is_gone_is_counted_and_what_is_there_is_skipped(server, fetch, tmp_path):
    server.faults |= {"dataset/-a.mp4": "cut", "dataset/d.mp4": "html"}
    assert fetch(["-a", "b", "c", "d"]) == {"present": 0, "fetched": 2, "gone": 1, "restricted": 0, "failed": 1}
    assert {file.name: file.read_bytes() for file in (tmp_path / "videos").iterdir()} == FILES
    server.requests.clear()
    assert fetch(["-a", "b"])["present"] == 2 and server.requests == []


def test_many_failures_stop_the_job(server, fetch):
    server.faults |= {"dataset/c.mp4": "busy", "dataset/d.mp4": "busy"}
    with pytest.raises(InputError, match=r"2 videos failed.*503.*put the videos in"):
        fetch(["c", "d"], max_failures=1)


def test_the_next_job_gets_past_videos_that_always_fail(server, fetch, tmp_path):
    server.faults |= {f"dataset/{video}.mp4": "html" for video in "123"}
    videos, keys = ["0", "1", "2", "3", "b"], {"max_failures": 1, "connections": 1}
    with pytest.raises(InputError, match="2 videos failed"):
        fetch(videos, **keys)
    (tmp_path / "videos/b.webm").unlink(missing_ok=True)
    server.requests.clear()
    assert fetch(videos, **keys) == {"present": 0, "fetched": 1, "gone": 1, "restricted": 0, "failed": 3}
    asked = [path.removeprefix("dataset/") for path, _ in server.requests]
    assert asked == ["3.mp4", "b.mp4", "b.webm", "1.mp4", "2.mp4"]
    assert [file.name for file in (tmp_path / "videos").iterdir()] == ["b.webm"]


def test_logins(server, fetch, tmp_path, monkeypatch):
    server.login = ("reader", "made-up")
    with pytest.raises(InputError, match=USER_VARIABLE):
        fetch(["-a"])
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login reader password made-up")
    assert fetch(["-a"])["fetched"] == 1
    (tmp_path / "netrc").unlink()
    monkeypatch.setenv(USER_VARIABLE, "reader")
    monkeypatch.setenv(PASSWORD_VARIABLE, "made-up")
    assert fetch(["b"])["fetched"] == 1


def test_an_id_is_never_a_path(fetch):
    with pytest.raises(InputError, match="not a YouTube id"):
        fetch(["../a"])
