"""The real yt-dlp on a loopback server, and on a mock of YouTube's refusals."""

import tempfile

import pytest

from vidgram.base.errors import InputError
from vidgram.sources import pace, videos
from vidgram.sources.settings import FetchSettings

yt_dlp = pytest.importorskip("yt_dlp")

REFUSALS = {
    "restricted": [
        "Sign in to confirm your age. This video may be inappropriate for some users. Use --cookies",
        "Join this channel to get access to members-only content like this video, and other exclusive perks.",
        "Video unavailable. This video contains content from X, who has blocked it on copyright grounds",
        "The uploader has not made this video available in your country",
    ],
    "gone": ["Video unavailable", "Private video. Sign in if you've been granted access to this video"],
    "failed": ["Video unavailable. Something went wrong, try again"],
}
THROTTLES = [
    "Video unavailable. YouTube is requiring a captcha challenge before playback",
    "Sign in to confirm you\N{RIGHT SINGLE QUOTATION MARK}re not a bot. Use --cookies",
    "Video unavailable. This content isn't available, try again later. The current session has been rate-limited",
]


@pytest.fixture
def refusals(monkeypatch):
    """The site's message for a video, by its id."""
    from yt_dlp.extractor.generic import GenericIE

    messages, extract = {}, GenericIE._real_extract

    def refuse(self, url):
        if message := messages.get(url.rpartition("/")[2].removesuffix(".mp4")):
            self.raise_no_formats(message, expected=True)
        return extract(self, url)

    monkeypatch.setattr(GenericIE, "_real_extract", refuse)
    return messages


@pytest.fixture
def fetch(server, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    for video in ("-a", "z"):
        (server.folder / f"{video}.mp4").write_bytes(b"film" * 100)
    local = {"origin": "yt-dlp", "page": server.address + "/{id}.mp4", "connections": 1, "videos_per_hour": None}

    def fetch(ids, **keys):
        counts = videos.fetch_videos(ids, tmp_path / "videos", FetchSettings(**local | keys))
        return {outcome: count for outcome, count in counts.items() if count}

    return fetch


def test_what_the_server_has_lacks_and_fails_to_send(server, fetch, tmp_path):
    server.faults["d.mp4"] = "busy"
    assert fetch(["-a", "c", "d"]) == {"fetched": 1, "gone": 1, "failed": 1}
    assert {file.name: file.read_bytes() for file in (tmp_path / "videos").iterdir()} == {"-a.mp4": b"film" * 100}


def test_restricted_videos_are_no_failures(fetch, refusals):
    refusals |= {f"{kind}{at}": text for kind, texts in REFUSALS.items() for at, text in enumerate(texts)}
    assert fetch([*refusals, "z"], max_failures=1) == {"fetched": 1} | {k: len(v) for k, v in REFUSALS.items()}


@pytest.mark.parametrize("message", THROTTLES)
def test_being_turned_away_stops_the_job_and_costs_no_video(fetch, refusals, message):
    refusals["-a"] = message
    with pytest.raises(InputError, match="turns this machine away"):
        fetch(["-a"])
    refusals.clear()
    assert fetch(["-a"]) == {"fetched": 1}


def test_the_default_pace_is_within_the_sites_limit(fetch, monkeypatch):
    turns = []
    monkeypatch.setattr(videos, "reserve_turn", lambda host, interval: turns.append(interval) or 0)
    fetch(["-a", "c"], videos_per_hour=FetchSettings().videos_per_hour, options=["--sleep-requests", "0"])
    assert len(turns) == 2 and min(turns) >= 3600 / 300


def test_turns_at_one_site_follow_one_another(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))

    def waits(now, *hosts):
        monkeypatch.setattr(pace.time, "time", lambda: now)
        return [pace.reserve_turn(host, 10) for host in hosts]

    assert waits(1000, "a", "a", "b", "a") == [0, 10, 0, 20]
    assert waits(1025, "a", "b") == [5, 0]


def test_the_users_options_reach_yt_dlp(server, fetch, tmp_path):
    server.login = ("reader", "made-up")
    assert fetch(["z"]) == {"failed": 1}
    (cookies := tmp_path / "cookies.txt").write_text(jar := "# Netscape HTTP Cookie File\n")
    login = ["--add-headers", "Authorization:Basic cmVhZGVyOm1hZGUtdXA=", "--cookies", str(cookies)]
    assert fetch(["z"], options=[*login, "--simulate"]) == {"failed": 1}
    assert fetch(["z"], options=[*login, "-o", "elsewhere.mp4"]) == {"fetched": 1}
    assert (tmp_path / "videos/z.mp4").exists() and cookies.read_text() == jar


@pytest.mark.parametrize(("options", "message"), [(["--cokies"], "no such option"), (["a.txt"], "neither an option")])
def test_bad_options(server, fetch, options, message):
    with pytest.raises(InputError, match=rf"fetch\.options: .*{message}"):
        fetch(["z"], options=options)
    assert server.requests == []
