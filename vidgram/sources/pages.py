"""A video from its page, with yt-dlp."""

import io
import logging
import optparse
import re
from pathlib import Path
from types import ModuleType
from typing import Any

from vidgram.base.errors import InputError
from vidgram.media.programs import find
from vidgram.media.settings import SUFFIXES
from vidgram.sources.attempts import Outcome
from vidgram.sources.settings import FetchSettings

REQUIREMENT = "yt-dlp[default,deno]"
"""For YouTube, yt-dlp needs its solver of JavaScript challenges and an engine to run it."""

# yt-dlp hands on YouTube's own words. The order matters: each of these may begin with "Video unavailable".
_MESSAGES: dict[Outcome, str] = {
    "throttled": r"captcha|not a bot|rate-limited|isn.t available, try again later|error 429|likely being blocked",
    "restricted": r"confirm your age|age-restricted|inappropriate for some|members-only|channel.s members|"
    r"blocked it|in your country|geo restriction|DRM protected|requires payment|premium members",
    "failed": r"try again",
    "gone": r"video (is )?(unavailable|not available|no longer available|private)|private video|removed|terminated|"
    r"error 4(04|10)",
}

log = logging.getLogger(__name__)


def from_page(video: str, folder: Path, settings: FetchSettings) -> tuple[Outcome, str]:
    """The outcome, and yt-dlp's reason if the video did not come."""
    yt_dlp = _library()
    options = read_options(settings)
    options.update(ignoreerrors=False, logger=log.getChild("yt-dlp"))
    options["paths"]["home"], options["outtmpl"]["default"] = str(folder), f"{video}.%(ext)s"
    try:
        with yt_dlp.YoutubeDL(options) as downloader:
            downloader.download([settings.page.replace("{id}", video)])
    except yt_dlp.DownloadError as error:
        fitting = (outcome for outcome, pattern in _MESSAGES.items() if re.search(pattern, str(error), re.IGNORECASE))
        return next(fitting, "failed"), str(error).removeprefix("ERROR: ")
    if any((folder / f"{video}{suffix}").exists() for suffix in SUFFIXES):
        return "fetched", ""
    return "failed", "yt-dlp wrote no video. An option in fetch.options may have it skip this one"


def read_options(settings: FetchSettings) -> dict[str, Any]:
    """Ours, and over them the user's, as yt-dlp's own command line would read them."""
    yt_dlp = _library()
    ours = [
        f"--format-sort=res:{settings.height}",
        "--merge-output-format=mp4/mkv",
        "--no-playlist",
        f"--retries={settings.download.attempts - 1}",
        f"--socket-timeout={settings.download.timeout}",
        "--no-progress",
        "--color=never",
        # As in yt-dlp's preset `sleep`.
        f"--sleep-requests={0.75 if settings.videos_per_hour else 0}",
    ]
    # yt-dlp joins sound and picture with FFmpeg, and by itself looks only on the PATH.
    if find("ffmpeg"):
        ours.append(f"--ffmpeg-location={find('ffmpeg')}")
    try:
        parsed = yt_dlp.parse_options([*ours, *settings.options])
    except optparse.OptParseError as error:
        raise InputError(f"fetch.options: {str(error).rpartition('error: ')[2].strip()}") from None
    if parsed.urls:
        raise InputError(f"fetch.options: {parsed.urls[0]!r} is neither an option of yt-dlp nor the value of one.")
    if cookies := parsed.ydl_opts["cookiefile"]:
        # yt-dlp rewrites the file as it ends, and the next download may be reading it then.
        parsed.ydl_opts["cookiefile"] = io.StringIO(Path(cookies).expanduser().read_text(encoding="utf-8"))
    return parsed.ydl_opts


def _library() -> ModuleType:
    try:
        import yt_dlp
    except ImportError as error:
        raise InputError(f"yt-dlp is not installed. Install it with `pip install '{REQUIREMENT}'`.") from error
    return yt_dlp
