"""HowTo100M's videos, from the data set's server or with yt-dlp."""

import logging
import os
import re
from collections import Counter
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

from tqdm import tqdm

from vidgram.base.errors import InputError
from vidgram.media.settings import SUFFIXES
from vidgram.sources.download import DownloadError, download
from vidgram.sources.settings import FetchSettings

USER_VARIABLE, PASSWORD_VARIABLE = "HOWTO100M_USER", "HOWTO100M_PASSWORD"

# YouTube also calls a video unavailable when it limits the rate, and then asks to try again.
_GONE = re.compile(r"video (is )?(unavailable|not available)|private video|removed|terminated|error 4(04|10)", re.I)
_THROTTLED = re.compile("try again", re.I)

log = logging.getLogger(__name__)


def fetch_videos(videos: Iterable[str], folder: Path, settings: FetchSettings) -> dict[str, int]:
    """Download the videos that `folder` lacks. Return how many were `present`, `fetched`, `gone` and `failed`.

    Several jobs may share the folder if their videos differ. `catalogue_videos` then judges the coverage.
    """
    wanted = set(videos)
    if odd := sorted(video for video in wanted if not re.fullmatch(r"[\w-]+", video, re.ASCII)):
        raise InputError(f"{odd[0]!r} is not a YouTube id, so its video cannot be fetched.")
    folder.mkdir(parents=True, exist_ok=True)
    pending = sorted(wanted - {file.stem for file in folder.rglob("*") if file.suffix.lower() in SUFFIXES})
    counts = Counter(present=len(wanted) - len(pending), fetched=0, gone=0, failed=0)
    fetch = _from_server if settings.origin == "server" else _from_page

    def attempt(video: str) -> tuple[str, str]:
        try:
            return ("fetched" if fetch(video, folder, settings) else "gone"), ""
        except DownloadError as error:
            return "failed", str(error)

    pool = ThreadPoolExecutor(settings.connections)
    try:
        with closing(tqdm(pool.map(attempt, pending), "Fetching", len(pending), unit="video", disable=None)) as results:
            for video, (outcome, fault) in zip(pending, results, strict=True):
                counts[outcome] += 1
                if outcome != "fetched":
                    log.warning("%s: %s. %s", video, outcome, fault)
                if counts["failed"] > settings.max_failures:
                    raise InputError(
                        f"Stopped after {counts['failed']} videos failed. The last was {video}: {fault}. "
                        f"Run again to go on, or put the videos in {folder.absolute()}, named like {video}.mp4."
                    )
    finally:
        pool.shutdown(cancel_futures=True)
    log.info("Videos: %s.", ", ".join(f"{count:,} {outcome}" for outcome, count in counts.items()))
    return dict(counts)


def _from_server(video: str, folder: Path, settings: FetchSettings) -> bool:
    """False if the video is gone."""
    user = os.environ.get(USER_VARIABLE)
    login = (user, os.environ.get(PASSWORD_VARIABLE, "")) if user else None
    template = settings.address.replace("{id}", video)
    for address in dict.fromkeys(template.replace("{ext}", ending) for ending in ("mp4", "webm")):
        suffix = PurePosixPath(urlsplit(address).path).suffix
        file = folder / (video + (suffix if suffix in SUFFIXES else ".mp4"))
        try:
            download(address, file, settings.download, login=login, progress=False).replace(file)
            return True
        except DownloadError as error:
            if error.status == 401:
                raise InputError(
                    f"{urlsplit(address).hostname} wants a valid user and password. Set {USER_VARIABLE} and "
                    f"{PASSWORD_VARIABLE}, add the host to your netrc file, or put the videos in {folder.absolute()}."
                ) from error
            if error.status not in (404, 410):
                raise
    return False


def _from_page(video: str, folder: Path, settings: FetchSettings) -> bool:
    """False if the video is gone."""
    try:
        import yt_dlp
    except ImportError as error:
        raise InputError("yt-dlp is not installed. Install it with `pip install yt-dlp`.") from error
    options = {
        "paths": {"home": str(folder)},
        "outtmpl": f"{video}.%(ext)s",
        "format_sort": [f"res:{settings.height}"],
        "merge_output_format": "mp4/mkv",
        "noplaylist": True,
        "retries": settings.download.attempts - 1,
        "socket_timeout": settings.download.timeout,
        "noprogress": True,
        "logger": log.getChild("yt-dlp"),
    }
    try:
        with yt_dlp.YoutubeDL(options) as downloader:
            downloader.download([settings.page.replace("{id}", video)])
    except yt_dlp.DownloadError as error:
        if _GONE.search(str(error)) and not _THROTTLED.search(str(error)):
            return False
        raise DownloadError(str(error)) from error
    return True
