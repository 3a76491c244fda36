"""For some kinds of result: the files that tell one from another, and how to take their digests.

A step refers to these functions and is handed to its script, so this module needs no library of the core environment.
"""

from pathlib import Path
from typing import Any

from vidgram.base.digests import digest_of
from vidgram.base.files import read_record


def catalogue_digest(file: Path) -> str:
    """The digest of a catalogue without the files' paths, and without the messages that name them."""
    videos = read_record(file, "catalogue", 1)["videos"]
    return digest_of([(video["video"], video["duration"], video["reason"]) for video in videos])


def store_digest(index: Path) -> str:
    """A store's index has the digest of its rows, which are too many to read again."""
    return read_record(index, "features", 1)["digest"]


def scores_digest(record: Path) -> str:
    """The record of a teacher's scores has their digest. Its timing must not count."""
    return read_record(record, "span-scores", 1)["digest"]


SCORES: dict[str, Any] = {"key_files": ["teacher.json"], "file_digest": scores_digest}
CATALOGUE: dict[str, Any] = {"file_digest": catalogue_digest}
STORE: dict[str, Any] = {"key_files": ["index.json"], "file_digest": store_digest}
