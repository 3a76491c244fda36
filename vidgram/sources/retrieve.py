"""Bringing one source of the registry to its place."""

import hashlib
import logging
from pathlib import Path

from vidgram.base.errors import InputError
from vidgram.media.archives import take
from vidgram.sources.download import DownloadError, download
from vidgram.sources.registry import Source
from vidgram.sources.settings import DownloadSettings

log = logging.getLogger(__name__)


def retrieve(source: Source, destination: Path, settings: DownloadSettings | None = None) -> None:
    """Download and verify a source. `destination` appears whole or not at all; a cut download resumes."""
    try:
        if source.address is None:
            raise InputError("it has no public address")
        partial = download(source.address, destination, settings or DownloadSettings())
        try:
            _verify(partial, source)
            if source.member:
                take(partial, source.member, destination)
            else:
                partial.replace(destination)
        except InputError:
            partial.unlink()
            raise
        partial.unlink(missing_ok=True)
    except (InputError, DownloadError, OSError) as error:
        raise InputError(_advice(source, destination, str(error).rstrip("."))) from error


def _verify(file: Path, source: Source) -> None:
    with file.open("rb") as stream:
        found = hashlib.file_digest(stream, "sha256").hexdigest()
    if source.sha256 is None:
        log.info("%s has no checksum to be verified against. Its SHA-256 is %s.", source.name, found)
    elif found != source.sha256:
        raise InputError(f"its SHA-256 checksum is {found}, and {source.sha256} was expected")


def _advice(source: Source, destination: Path, fault: str) -> str:
    origin = f" from {source.address}" if source.address else ""
    content = f" (from that archive, {source.member})" if source.member else ""
    sentences = [
        f"Could not retrieve {source.name}{origin}: {fault}.",
        source.note,
        f"Put a copy of {destination.name}{content} at {destination.absolute()} and run again,",
        f"or set sources.{source.name}.address in the config.",
    ]
    return " ".join(filter(None, sentences))
