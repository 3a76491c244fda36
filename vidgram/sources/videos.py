"""HowTo100M's videos, from the data set's server or with yt-dlp."""

import logging
import os
import re
import threading
from collections import Counter
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

from tqdm import tqdm

from vidgram.base.errors import InputError
from vidgram.media.settings import SUFFIXES
from vidgram.sources.attempts import Attempts, Outcome
from vidgram.sources.download import DownloadError, download
from vidgram.sources.pace import reserve_turn
from vidgram.sources.pages import from_page, read_options
from vidgram.sources.settings import FetchSettings

USER_VARIABLE, PASSWORD_VARIABLE = "HOWTO100M_USER", "HOWTO100M_PASSWORD"

log = logging.getLogger(__name__)


def fetch_videos(videos: Iterable[str], folder: Path, settings: FetchSettings) -> dict[str, int]:
    """Download the videos that `folder` lacks. Count those `present`, `fetched`, `gone`, `restricted` and `failed`.

    Several jobs may share the folder if their videos differ. `catalogue_videos` then judges the coverage.
    """
    wanted = set(videos)
    if odd := sorted(video for video in wanted if not re.fullmatch(r"[\w-]+", video, re.ASCII)):
        raise InputError(f"{odd[0]!r} is not a YouTube id, so its video cannot be fetched.")
    folder.mkdir(parents=True, exist_ok=True)
    lacking = wanted - {file.stem for file in folder.rglob("*") if file.suffix.lower() in SUFFIXES}
    attempts = Attempts(folder, lacking)
    counts = Counter(present=len(wanted) - len(lacking), fetched=0, gone=0, restricted=0, failed=0)
    counts.update(attempts.settled.values())
    if settings.origin == "yt-dlp" and lacking:
        # A bad option should not wait for its turn.
        read_options(settings)
    counts.update(_fetch_queue(attempts, folder, settings))
    attempts.forget()
    log.info("Videos: %s.", ", ".join(f"{count:,} {outcome}" for outcome, count in counts.items()))
    return dict(counts)


def _fetch_queue(attempts: Attempts, folder: Path, settings: FetchSettings) -> list[Outcome]:
    queue, stopped = attempts.queue(), threading.Event()

    def attempt(video: str) -> tuple[Outcome, str]:
        if settings.origin == "server":
            return _from_server(video, folder, settings)
        if settings.videos_per_hour and not stopped.is_set():
            stopped.wait(reserve_turn(urlsplit(settings.page).netloc, 3600 / settings.videos_per_hour))
        return ("failed", "the job has stopped") if stopped.is_set() else from_page(video, folder, settings)

    outcomes, new_failures = [], 0
    pool = ThreadPoolExecutor(settings.connections)
    try:
        with closing(tqdm(pool.map(attempt, queue), "Fetching", len(queue), unit="video", disable=None)) as results:
            for video, (outcome, fault) in zip(queue, results, strict=True):
                outcomes.append(outcome)
                attempts.record(video, outcome)
                if outcome == "throttled":
                    raise InputError(
                        f"Stopped, since the site turns this machine away: {fault}. Run again in an hour or more, "
                        "and lower fetch.videos_per_hour if it happens again."
                    )
                if outcome != "fetched":
                    log.warning("%s: %s. %s", video, outcome, fault)
                # Videos that always fail must not keep a shard from ever finishing.
                new_failures += outcome == "failed" and attempts.earlier.get(video) != "failed"
                if new_failures > settings.max_failures:
                    raise InputError(
                        f"Stopped after {new_failures} videos failed. The last was {video}: {fault}. "
                        f"Run again to go on, or put the videos in {folder.absolute()}, named like {video}.mp4."
                    )
    finally:
        stopped.set()
        pool.shutdown(cancel_futures=True)
    return outcomes


def _from_server(video: str, folder: Path, settings: FetchSettings) -> tuple[Outcome, str]:
    user = os.environ.get(USER_VARIABLE)
    login = (user, os.environ.get(PASSWORD_VARIABLE, "")) if user else None
    template = settings.address.replace("{id}", video)
    for address in dict.fromkeys(template.replace("{ext}", ending) for ending in ("mp4", "webm")):
        suffix = PurePosixPath(urlsplit(address).path).suffix
        file = folder / (video + (suffix if suffix in SUFFIXES else ".mp4"))
        try:
            download(address, file, settings.download, login=login, progress=False).replace(file)
            return "fetched", ""
        except DownloadError as error:
            if error.status == 401:
                raise InputError(
                    f"{urlsplit(address).hostname} wants a valid user and password. Set {USER_VARIABLE} and "
                    f"{PASSWORD_VARIABLE}, add the host to your netrc file, or put the videos in {folder.absolute()}."
                ) from error
            if error.status not in (404, 410):
                return "failed", str(error)
    return "gone", ""
