"""One pace of requests to a site for all jobs on a machine, since the site sees them as one client."""

import time
from contextlib import suppress
from urllib.parse import quote

from filelock import FileLock

from vidgram.base.meeting import meeting_place

_LONGEST_QUEUE = 3600.0
"""Seconds. A later turn was left by a clock that has since been set back."""


def reserve_turn(host: str, interval: float) -> float:
    """Take the next turn, keep the following `interval` seconds free, and return the seconds until it comes."""
    note = meeting_place("pace") / quote(host, safe="")
    with FileLock(f"{note}.lock"):
        turn = now = time.time()
        with suppress(FileNotFoundError, ValueError):
            turn = min(max(now, float(note.read_text())), now + _LONGEST_QUEUE)
        note.write_text(str(turn + interval))
    return turn - now
