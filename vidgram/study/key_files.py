"""For some kinds of result: the files that tell one from another, and how to take their digests.

A step refers to these functions and is handed to its script, so this module needs no library of the core environment.
"""

from functools import partial
from pathlib import Path
from typing import Any

from vidgram.base.digests import digest_of
from vidgram.base.files import read_record


def catalogue_digest(file: Path) -> str:
    """The digest of a catalogue without the files' paths, and without the messages that name them."""
    videos = read_record(file, "catalogue", 1)["videos"]
    return digest_of([(video["video"], video["duration"], video["reason"]) for video in videos])


def recorded_digest(record: Path, kind: str) -> str:
    """The digest that a store's record gives for its arrays, which are too large to read again."""
    return read_record(record, kind, 1)["digest"]


SCORES: dict[str, Any] = {"key_files": ["teacher.json"], "file_digest": partial(recorded_digest, kind="span-scores")}
CATALOGUE: dict[str, Any] = {"file_digest": catalogue_digest}
STORE: dict[str, Any] = {"key_files": ["index.json"], "file_digest": partial(recorded_digest, kind="features")}
