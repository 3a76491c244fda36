"""The subtitles and media among files, folders, sheets and archives. Archives are read in place."""

import lzma
import re
import tarfile
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path, PurePosixPath
from typing import IO, cast

import ijson

from vidgram.corpus.howto100m import COLUMNS, StrictJson
from vidgram.corpus.languages import language_of_suffix
from vidgram.corpus.sheet import Row, is_sheet, read_sheet, whisper_header
from vidgram.errors import InputError
from vidgram.files import walk
from vidgram.video.catalogue import VIDEO_SUFFIXES

FORMATS = {".json3": "json", ".json": "json", ".vtt": "vtt", ".srt": "srt", ".tsv": "tsv", ".csv": "tsv", ".txt": "txt"}
"""By suffix. Of the files that one tool writes for a video, the first has the most exact times."""
_UNSUPPORTED = (".ass", ".ssa", ".lrc", ".sbv", ".ttml", ".dfxp", ".srv1", ".srv2", ".srv3")
_MEDIA_SUFFIXES = (*VIDEO_SUFFIXES, ".m4a", ".mp3", ".wav", ".opus", ".ogg", ".flac")
_TAR_SUFFIXES = (".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
# yt-dlp's metadata, and the halves of a video that it has not yet joined.
_LEFTOVER = re.compile(r"\.(?:info|live_chat)\.json$|\.(?:f\d{3}(?:-\w+)?|temp)\.(?:mp4|mkv|webm|m4a)$")
_READ_ERRORS = (OSError, EOFError, tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError)


@dataclass(frozen=True, slots=True)
class Source:
    place: str
    """The path, for messages. An archive's member follows the archive's path."""
    name: str
    format: str | None
    """A value of `FORMATS`, `howto100m`, `media`, `unsupported`, or None for a file that holds no speech."""
    named: bool
    """The user gave this very file, and not a folder or archive that holds it."""
    opener: Callable[[], IO[bytes]]
    video: str | None = None
    """The id that a sheet gives it."""

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with _reading(self.place), self.opener() as stream:
            yield stream

    @property
    def stem(self) -> str:
        return PurePosixPath(self.name).stem

    def video_and_language(self, wanted: str, videos: Collection[str] = ()) -> tuple[str, str | None]:
        """`("a.b", "de")` for `a.b.de-AT.vtt` or `a.b.mp4.de.srt`, and `("a.b", None)` for `a.b.srt`.

        `videos` are the stems of the media files. Beside `Dr.No.mp4`, `Dr.No.srt` is not Norwegian.
        """
        video, language = (self.stem, None) if self.stem in videos else _split_name(self.stem, wanted)
        return self.video or video, language


def _split_name(video: str, wanted: str) -> tuple[str, str | None]:
    stem, _, suffix = video.rpartition(".")
    language = language_of_suffix(suffix, wanted) if stem else None
    if language:
        video = stem
        stem, _, suffix = video.rpartition(".")
    return stem if stem and f".{suffix.lower()}" in _MEDIA_SUFFIXES else video, language


def find_sources(paths: Iterable[Path], archives: ExitStack) -> Iterator[Source]:
    """Every file under `paths`, once: folders in order of name, archives in their own order.

    Archives stay open until `archives` closes. Reading members in the order given never seeks backwards.
    """
    seen = set()
    for path in paths:
        if not path.exists():
            raise InputError(f"{path} does not exist.")
        if is_sheet(path):
            for video, file, format in _listed(read_sheet(path)):
                yield Source(str(file), file.name, format, False, partial(_open_file, file), video)
            continue
        named = not path.is_dir()
        for file in [path] if named else (path / name for name, _ in walk(path)):
            if (identity := file.parent.resolve() / file.name) in seen:
                continue
            seen.add(identity)
            if (legible := str(file).encode(errors="replace").decode()) != str(file):
                raise InputError(f"The name of {legible} is not UTF-8. Rename the file.")
            with _reading(str(file)):
                if file.name.lower().endswith((".zip", *_TAR_SUFFIXES)):
                    yield from _members(file, archives)
                else:
                    yield _source(str(file), file.name, named, partial(_open_file, file))


def listed_files(sheet: Path) -> list[Path]:
    """The files that a sheet's harvest may read."""
    return [file for _, file, _ in _listed(read_sheet(sheet))]


def _listed(rows: list[Row]) -> Iterator[tuple[str, Path, str | None]]:
    """The id, path and format of each file. A row that names no subtitles has those that lie beside its video."""

    @cache
    def subtitles_in(folder: Path) -> dict[str, list[Path]]:
        found = defaultdict(list)
        for file in sorted(folder.iterdir()) if folder.is_dir() else ():
            if file.suffix.lower() in (*FORMATS, *_UNSUPPORTED):
                for name in {file.stem, _split_name(file.stem, "")[0]}:
                    found[name].append(file)
        return found

    for row in rows:
        if row.subtitles:
            yield row.id, row.subtitles, FORMATS.get(row.subtitles.suffix.lower(), "unsupported")
        elif row.video:
            for file in subtitles_in(row.video.parent).get(row.video.stem, ()):
                with _reading(str(file)):
                    yield row.id, file, _format(file.name, partial(_open_file, file))
        if row.video:
            yield row.id, row.video, "media"


@contextmanager
def _reading(place: str) -> Iterator[None]:
    try:
        yield
    except _READ_ERRORS as error:
        raise InputError(f"{place} cannot be read: {str(error).splitlines()[0].rstrip(':')}.") from error


def _open_file(path: Path) -> IO[bytes]:
    return path.open("rb")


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
            source = _source(f"{path}/{name}", PurePosixPath(name).name, False, cast(Callable[[], IO[bytes]], opener))
            # FFmpeg needs a file of its own.
            yield replace(source, format=None) if source.format == "media" else source


def _source(place: str, name: str, named: bool, opener: Callable[[], IO[bytes]]) -> Source:
    format = _format(name, opener)
    if named and format is None:
        raise InputError(
            f"{place} is not a subtitle file. Give .srt, .vtt, .json3, .txt, Whisper's .json or "
            "HowTo100M's raw_caption.json, alone or in folders, .zip and .tar.gz archives."
        )
    return Source(place, name, format, named, opener)


def _format(name: str, opener: Callable[[], IO[bytes]]) -> str | None:
    suffix = PurePosixPath(name).suffix.lower()
    if _LEFTOVER.search(name):
        return None
    if suffix == ".json":
        with opener() as stream:
            return _json_format(stream)
    if suffix in (".tsv", ".csv"):
        with opener() as stream:
            return "tsv" if whisper_header(stream.read(4000).decode("utf-8-sig", "replace").splitlines()) else None
    if suffix in _MEDIA_SUFFIXES:
        return "media"
    return "unsupported" if suffix in _UNSUPPORTED else FORMATS.get(suffix)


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
