"""Where the jobs of one user on one machine meet to share something, whichever study they belong to."""

import atexit
import logging
import os
import shutil
import stat
import tempfile
from functools import cache
from pathlib import Path

log = logging.getLogger(__name__)


def meeting_place(subject: str) -> Path:
    """A folder for locks, notes and caches that only this user can write.

    It is the machine's own, even if a cluster's nodes share their temporary files.
    """
    own = Path(tempfile.gettempdir(), f"vidgram-{os.getuid()}-{os.uname().nodename}")
    if not _claim(own):
        own = _stand_in(own)
    (own / subject).mkdir(exist_ok=True)
    return own / subject


def _claim(folder: Path) -> bool:
    """Create the folder, and say whether it is private. Anyone can take a name in /tmp first, and caches hold code."""
    if not os.path.lexists(folder):
        folder.mkdir(mode=0o700, exist_ok=True)
    status = folder.lstat()
    is_open = status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)
    return stat.S_ISDIR(status.st_mode) and status.st_uid == os.getuid() and not is_open


@cache
def _stand_in(taken: Path) -> Path:
    log.warning("%s is not a private folder of yours, so this process shares no cache, GPU or pace with others.", taken)
    folder = tempfile.mkdtemp(prefix="vidgram-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)
