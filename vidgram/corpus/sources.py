"""The subtitle files among files, folders and archives. Archives are read in place."""

import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, cast

import ijson

from vidgram.corpus.howto100m import COLUMNS, StrictJson
from vidgram.corpus.languages import language_of_suffix
from vidgram.errors import InputError

FORMATS = {".srt": "srt", ".vtt": "vtt", ".json3": "json", ".json": "json", ".txt": "txt"}
_TAR_SUFFIXES = (".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
_VIDEO_SUFFIXES = ("mp4", "mkv", "webm", "mov", "avi", "m4a", "mp3", "wav")
_READ_ERRORS = (OSError, EOFError, tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError)


@dataclass(frozen=True, slots=True)
class Source:
    place: str
    """The path, for messages. An archive's member follows the archive's path."""
    name: str
    format: str | None
    """A value of `FORMATS`, `howto100m`, or None for a file that holds no subtitles."""
    named: bool
    """The user gave this very file, and not a folder or archive that holds it."""
    opener: Callable[[], IO[bytes]]

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with _reading(self.place), self.opener() as stream:
            yield stream

    def video_and_language(self, wanted: str) -> tuple[str, str | None]:
        """`("a.b", "de")` for `a.b.de-AT.vtt` or `a.b.mp4.de.srt`, and `("a.b", None)` for `a.b.srt`."""
        video = PurePosixPath(self.name).stem
        stem, _, suffix = video.rpartition(".")
        language = language_of_suffix(suffix, wanted) if stem else None
        if language:
            video = stem
            stem, _, suffix = video.rpartition(".")
        return stem if stem and suffix.lower() in _VIDEO_SUFFIXES else video, language


def find_sources(paths: Iterable[Path], archives: ExitStack) -> Iterator[Source]:
    """Every file under `paths`, once: folders in order of name, archives in their own order.

    Archives stay open until `archives` closes. Reading members in the order given never seeks backwards.
    """
    seen = set()
    for path in paths:
        if not path.exists():
            raise InputError(f"{path} does not exist.")
        named = not path.is_dir()
        for file in [path] if named else _files_under(path):
            if (identity := file.parent.resolve() / file.name) in seen:
                continue
            seen.add(identity)
            with _reading(str(file)):
                if file.name.lower().endswith((".zip", *_TAR_SUFFIXES)):
                    yield from _members(file, archives)
                else:
                    yield _source(str(file), file.name, named, partial(_open_file, file))


@contextmanager
def _reading(place: str) -> Iterator[None]:
    try:
        yield
    except _READ_ERRORS as error:
        raise InputError(f"{place} cannot be read: {str(error).splitlines()[0].rstrip(':')}.") from error


def _open_file(path: Path) -> IO[bytes]:
    return path.open("rb")


def _files_under(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if not _is_hidden(path.name):
            yield from _files_under(path) if path.is_dir() else [path]


def _is_hidden(name: str) -> bool:
    return any(part.startswith(".") and part != ".." for part in PurePosixPath(name).parts)


def _members(path: Path, archives: ExitStack) -> Iterator[Source]:
    members: Iterator[tuple[str, Callable[[], IO[bytes] | None]]]
    if path.suffix.lower() == ".zip":
        zipped = archives.enter_context(zipfile.ZipFile(path))
        if any(item.flag_bits & 1 for item in zipped.infolist()):
            raise InputError(f"{path} needs a password. Unpack it first.")
        members = ((item.filename, partial(zipped.open, item)) for item in zipped.infolist() if not item.is_dir())
    else:
        tar = archives.enter_context(tarfile.open(path))  # noqa: SIM115
        members = ((item.name, partial(tar.extractfile, item)) for item in tar if item.isfile())
    for name, opener in members:
        if not _is_hidden(name):
            yield _source(f"{path}/{name}", PurePosixPath(name).name, False, cast(Callable[[], IO[bytes]], opener))


def _source(place: str, name: str, named: bool, opener: Callable[[], IO[bytes]]) -> Source:
    suffix = PurePosixPath(name).suffix.lower()
    format = FORMATS.get(suffix)
    if suffix == ".json":
        with opener() as stream:
            format = _json_format(stream)
    if named and format is None:
        raise InputError(
            f"{place} is not a subtitle file. Give .srt, .vtt, .json3, .txt, Whisper's .json or "
            "HowTo100M's raw_caption.json, alone or in folders, .zip and .tar.gz archives."
        )
    return Source(place, name, format, named, opener)


def _json_format(stream: IO[bytes]) -> str | None:
    """Tell subtitles from the other JSON that lies beside videos, reading no more than it takes."""
    depth, key = 0, None
    try:
        for event, value in ijson.basic_parse(StrictJson(stream)):
            depth += event.startswith("start_") - event.startswith("end_")
            if depth == 1 and event == "map_key" and value in ("segments", "events"):
                return "json"
            if depth == 2 and event == "map_key":
                key = value
            elif depth == 3 and event == "start_array" and key in COLUMNS:
                return "howto100m"
            else:
                key = None
    except (ijson.JSONError, UnicodeDecodeError):
        return "json"  # The reader will say what is wrong with it.
    return None
