"""Bringing one source of the registry to its place."""

import logging
import shutil
from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock

from vidgram.base.digests import digest_of, file_digest, git_blob_digest
from vidgram.base.errors import InputError
from vidgram.base.files import atomic
from vidgram.base.meeting import meeting_place
from vidgram.media.archives import take, unpack
from vidgram.sources.download import DownloadError, download
from vidgram.sources.registry import Source
from vidgram.sources.remote_zip import take_share
from vidgram.sources.settings import DownloadSettings
from vidgram.sources.subset import keep_videos

log = logging.getLogger(__name__)


def retrieve(
    source: Source,
    destination: Path,
    settings: DownloadSettings | None = None,
    others: Mapping[Path, Source] | None = None,
) -> None:
    """Download and verify a source that is absent. `destination` appears whole or not at all; a cut download resumes.

    `others` are further sources by their places. Those of the same address share the download.
    """
    settings = settings or DownloadSettings()
    try:
        if source.address is None:
            raise InputError("it has no public address")
        if source.share:
            return take_share(source.address, source.share, destination, settings)
        siblings = {place: other for place, other in (others or {}).items() if other.address == source.address}
        siblings.pop(destination, None)
        # A sibling's job may be at work, and then leaves this one nothing to do.
        with FileLock(meeting_place("downloads") / digest_of(source.address)) if siblings else nullcontext():
            if not (siblings and destination.exists()):
                _bring(source, destination, settings, siblings)
    except (InputError, DownloadError, OSError) as error:
        raise InputError(_advice(source, destination, str(error).rstrip("."))) from error


def _bring(source: Source, destination: Path, settings: DownloadSettings, siblings: Mapping[Path, Source]) -> None:
    for place, sibling in siblings.items():
        may_hold_it = sibling.is_whole and not source.is_whole and place.is_file()
        if may_hold_it and file_digest(place) == source.sha256:
            destination.parent.mkdir(parents=True, exist_ok=True)
            return _place(place, source, destination, settings)
    partial = download(str(source.address), destination, settings)
    try:
        verify(partial, source)
        for place, sibling in siblings.items():
            _place_sibling(partial, sibling, place, settings)
        _place(partial, source, destination, settings)
    except InputError:
        partial.unlink(missing_ok=True)
        raise
    partial.unlink(missing_ok=True)


def _place_sibling(file: Path, sibling: Source, place: Path, settings: DownloadSettings) -> None:
    """Take an absent source out of another's download, unless it needs a download of its own besides."""
    if place.exists() or sibling.videos or sibling.share:
        return
    try:
        verify(file, sibling)
        place.parent.mkdir(parents=True, exist_ok=True)
        if sibling.is_whole:
            with atomic(place) as draft:
                shutil.copyfile(file, draft)
        else:
            _place(file, sibling, place, settings)
    except (InputError, OSError) as error:
        log.warning("%s has the same address, but was not taken from this download: %s", sibling.name, error)


def verify(file: Path, source: Source) -> None:
    """Refuse a file that is not what the source's address held."""
    if not (source.sha256 or source.sha1 or source.git_blob):
        log.info("%s has no checksum to be verified against. Its SHA-256 is %s.", source.name, file_digest(file))
    for name, kind, expected in ("SHA-256", "sha256", source.sha256), ("SHA-1", "sha1", source.sha1):
        if expected and (found := file_digest(file, kind)) != expected:
            raise InputError(f"its {name} checksum is {found}, and {expected} was expected")
    if source.git_blob:
        found = git_blob_digest(file)
        if found != source.git_blob:
            raise InputError(f"its Git checksum is {found}, and {source.git_blob} was expected")


def _place(file: Path, source: Source, destination: Path, settings: DownloadSettings) -> None:
    if source.videos:
        with TemporaryDirectory(prefix=".partial-", dir=destination.parent) as scratch:
            if source.member:
                take(file, source.member, file := Path(scratch, "annotations"))
            keep_videos(file, download(source.videos, Path(scratch, "videos"), settings), destination)
    elif source.folder:
        unpack(file, destination, [source.member or "*"], flat=True)
    elif source.member:
        take(file, source.member, destination)
    else:
        file.replace(destination)


def _advice(source: Source, destination: Path, fault: str) -> str:
    origin = f" from {source.address}" if source.address else ""
    content = f" (from that archive, {source.member})" if source.member else ""
    sentences = [
        f"Could not retrieve {source.name}{origin}: {fault}.",
        source.note,
        source.instead,
        f"Put a copy of {destination.name}{content} at {destination.absolute()} and run again,",
        f"or set sources.{source.name}.address in the config.",
    ]
    return " ".join(filter(None, sentences))
