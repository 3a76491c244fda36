"""Where the jobs of one user on one machine meet to share something, whichever study they belong to."""

import os
import tempfile
from pathlib import Path


def meeting_place(subject: str) -> Path:
    """A folder for locks and notes. It is the machine's own, even if a cluster's nodes share their temporary files."""
    own = Path(tempfile.gettempdir(), f"vidgram-{os.getuid()}-{os.uname().nodename}")
    own.mkdir(mode=0o700, exist_ok=True)
    (own / subject).mkdir(exist_ok=True)
    return own / subject
