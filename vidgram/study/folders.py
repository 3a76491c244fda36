"""Noticing changes inside a folder of inputs. Its own date misses an edit, and moves for any stray file."""

import hashlib
import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from vidgram.corpus.selection import stable_hash
from vidgram.video.settings import SUFFIXES


def text_digest(path: str) -> str:
    """Of the names, sizes and dates of a folder's files."""
    return _digest([f"{name} {status.st_size} {status.st_mtime_ns}" for name, status in _files(path)])


def video_digest(folder: str, shard: int, shards: int) -> str:
    """Of the names and sizes of one shard's videos, so that fetching another shard's leaves it as it is."""
    changed = Path(folder).stat().st_mtime_ns if Path(folder).is_dir() else None
    return _video_digests(folder, shards, changed)[shard]


@cache
def _video_digests(folder: str, shards: int, _changed: int | None) -> list[str]:
    lines: list[list[str]] = [[] for _ in range(shards)]
    for name, status in _files(folder):
        video, dot, suffix = name.rpartition("/")[2].rpartition(".")
        if dot + suffix.lower() in SUFFIXES:
            lines[stable_hash(video, "shard") % shards].append(f"{name} {status.st_size}")
    return [_digest(part) for part in lines]


def _files(folder: str, prefix: str = "") -> Iterator[tuple[str, os.stat_result]]:
    for entry in os.scandir(folder) if Path(folder).is_dir() else ():
        if entry.name.startswith("."):
            continue
        if entry.is_dir(follow_symlinks=False):
            yield from _files(entry.path, f"{prefix}{entry.name}/")
        elif entry.is_file():
            yield prefix + entry.name, entry.stat()


def _digest(lines: list[str]) -> str:
    return hashlib.sha256("\n".join(sorted(lines)).encode(errors="replace")).hexdigest()
