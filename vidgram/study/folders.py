"""Noticing changes inside a folder of inputs. Its own date misses an edit, and moves for any stray file."""

import hashlib
from functools import cache
from pathlib import Path

from vidgram.corpus.selection import stable_hash
from vidgram.corpus.sheet import is_sheet, read_sheet
from vidgram.files import walk
from vidgram.study.plan import Study
from vidgram.video.catalogue import video_files


def check_sheets(study: Study) -> None:
    """Name a sheet's faults before Snakemake meets them inside a rule."""
    corpora = [study.config.corpora[name] for name in study.harvested]
    for name in {name for corpus in corpora for name in (*corpus.text, corpus.videos) if name}:
        if is_sheet(path := Path(study.path(name))):
            read_sheet(path)


@cache
def text_digest(path: str) -> str:
    """Of the names, sizes and dates of a folder's files, or of a sheet and the files that it lists."""
    if is_sheet(sheet := Path(path)):
        from vidgram.corpus.sources import listed_files

        files = [(str(file), file.stat()) for file in (sheet, *listed_files(sheet)) if file.is_file()]
    else:
        files = [(name, entry.stat()) for name, entry in walk(path) if entry.is_file()]
    return _digest([f"{name} {status.st_size} {status.st_mtime_ns}" for name, status in files])


def video_digest(folder: str, shard: int, shards: int) -> str:
    """Of the names and sizes of one shard's videos, so that fetching another shard's leaves it as it is."""
    changed = Path(folder).stat().st_mtime_ns if Path(folder).exists() else None
    return _video_digests(folder, shards, changed)[shard]


@cache
def _video_digests(folder: str, shards: int, changed: int | None) -> list[str]:
    lines: list[list[str]] = [[] for _ in range(shards)]
    for video, name in video_files(Path(folder)) if changed is not None else ():
        lines[stable_hash(video, "shard") % shards].append(f"{name} {Path(folder, name).stat().st_size}")
    return [_digest(part) for part in lines]


def _digest(lines: list[str]) -> str:
    return hashlib.sha256("\n".join(sorted(lines)).encode(errors="replace")).hexdigest()
