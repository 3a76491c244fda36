"""Text in, and outputs that appear whole or not at all."""

import gzip
import io
import json
import os
import re
import shutil
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from vidgram.base.errors import InputError

CONFIG = "vidgram.yaml"
"""The config that `vidgram init` writes and `vidgram run` reads."""
MAX_LINE = 10_000_000
"""Characters."""
MAX_RATIO = 200
"""Of a file's size to its packed size. Text shrinks to a tenth or so, and a run of blanks to a thousandth."""
STUDY_FOLDERS = ("work", "results", "logs")
STUDY_MARK = "work/{study}/.study"
"""The workflow writes this file before its first job."""
_STUDY_TRACES = (
    STUDY_MARK.format(study="*"),
    "work/*/harvest/*/shard-*.report.json",
    "results/*/runs/*/*/*/seed-*",
    "logs/*/harvest*/*/shard-*.log",
    "work/synthetic/README.txt",
)
"""Only a study writes these."""
_NEW = ".new"
_BAD_BYTE = re.compile("[\udc80-\udcff]")


def read_lines(path: Path) -> Iterator[str]:
    """The lines of a UTF-8 file, `.gz` file or pipe without their ends, each as soon as it has arrived."""
    with path.open("rb") as stream:
        yield from lines_of(stream, str(path))


def lines_of(stream: IO[bytes], place: str) -> Iterator[str]:
    """`read_lines` for an open file, whose name is `place`. The lines before a fault are given before it is raised."""
    with io.TextIOWrapper(unpacked(stream, place), "utf-8-sig", "surrogateescape") as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE + 1), ""), 1):
            if len(line) > MAX_LINE:
                raise InputError(f"{place} has a line of over {MAX_LINE:,} characters (line {number}).")
            if not line.isascii() and _BAD_BYTE.search(line):
                raise InputError(f"{place}, line {number} is not UTF-8 text. Save the file as UTF-8.")
            yield line.removesuffix("\n")


def read_whole(stream: IO[bytes], place: str, max_bytes: int) -> str:
    """The text of the open file `place`, with `\\n` for every line break. It must be in UTF-8 or UTF-16.

    A code page is never tried: nearly all bytes are valid in one, so damaged UTF-8 would pass as other letters.
    """
    content = stream.read(max_bytes + 1)
    if len(content) > max_bytes:
        raise InputError(f"{place} is larger than {max_bytes // 10**6} MB. Split it into several files.")
    try:
        return io.StringIO(content.decode(json.detect_encoding(content)), newline=None).read()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{place}, line {line} is not UTF-8 text: it has the byte {error.object[error.start]:02X}. "
            "The file is damaged, or is in a code page such as Windows-1252. Save it as UTF-8."
        ) from error


def preview(head: bytes) -> str:
    """The first bytes of a file as text, only to tell its format. They may be damaged, or end inside a character."""
    return head.decode(json.detect_encoding(head), "replace")


def unpacked(stream: IO[bytes], place: str) -> IO[bytes]:
    """The stream itself or, if `place` ends in `.gz`, what it holds."""
    return io.BufferedReader(_Unpacking(stream, place)) if place.lower().endswith(".gz") else stream


def refuse_bomb(place: str, size: int, packed: int, spared: int = 20_000_000) -> None:
    """Stop at `size` bytes that came out of only `packed`, unless they are so few as to do no harm."""
    if size > max(spared, MAX_RATIO * packed):
        raise InputError(
            f"{place} unpacks to over {MAX_RATIO} times its size, which real data does not. "
            "If it is what you want, unpack it first."
        )


class _Unpacking(io.RawIOBase):
    def __init__(self, packed: IO[bytes], place: str) -> None:
        self._packed, self._place, self._content = packed, place, gzip.GzipFile(fileobj=packed)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            count = self._content.readinto1(buffer)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError(f"{self._place} is damaged, or is not a gzip file: {error}.") from error
        refuse_bomb(self._place, self._content.tell(), self._packed.tell())
        return count


def parse_json(text: str | bytes, place: str) -> Any:
    """`json.loads`, with each way in which it can fail as an `InputError` that names `place`."""
    try:
        return json.loads(text)
    except RecursionError:
        raise InputError(f"{place} is nested too deeply to be read as JSON.") from None
    except ValueError as error:
        raise InputError(f"{place} is damaged, or is not JSON: {error}.") from error


def walk(folder: Path | str) -> Iterator[tuple[str, os.DirEntry]]:
    """The files under a folder of inputs, with their names in it, in order. Links are followed, but not in circles.

    Hidden files are left out. So are the config and outputs of a study that is run inside the folder, such as
    `work/STUDY/`. The user's own files in `work/` are listed, before and after the study has run.
    """
    return _walk(os.fspath(folder), "", (), frozenset())


def study_names(folder: Path) -> set[str]:
    """The names of the studies that have written outputs under `folder`."""
    names = set()
    for pattern in _STUDY_TRACES:
        names |= {trace.relative_to(folder).parts[1] for trace in folder.glob(pattern)}
    return names


def _walk(
    folder: str, prefix: str, above: tuple[str, ...], outputs: frozenset[str]
) -> Iterator[tuple[str, os.DirEntry]]:
    """`above` has the real paths of the folders around this one, and `outputs` the names that are left out."""
    real = os.path.realpath(folder)
    if real in above:
        return
    entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    if any(entry.name in STUDY_FOLDERS for entry in entries):
        outputs |= {f"{prefix}{kind}/{study}" for study in study_names(Path(folder)) for kind in STUDY_FOLDERS}
    for entry in entries:
        name = prefix + entry.name
        if entry.name.startswith(".") or entry.name == CONFIG or name in outputs:
            continue
        if entry.is_dir():
            yield from _walk(entry.path, f"{name}/", (*above, real), outputs)
        else:
            yield name, entry


def can_write(folder: Path) -> bool:
    """Whether files can be written in the folder, once it and its parents have been created."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    return os.access(nearest, os.W_OK | os.X_OK) and nearest.is_dir()


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a name beside `path` for a file or folder, and rename it to `path` if the block succeeds.

    A file replaces a file. A folder never replaces one that holds anything.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".partial-{os.getpid()}-{path.name}")
    try:
        yield partial
        partial.replace(path)
    finally:
        if partial.is_dir():
            shutil.rmtree(partial)
        else:
            partial.unlink(missing_ok=True)


@contextmanager
def swap_files(folder: Path) -> Iterator[Path]:
    """Yield an empty folder. If the block succeeds, its files replace those of the same names in `folder` as one.

    The new files are written into a hidden folder, and one rename makes them the current ones. They then move to their
    places. A reader that asks `current` sees all the old files or all the new ones, wherever the writer was stopped.
    """
    settle(folder)
    with atomic(folder / _NEW) as new:
        new.mkdir()
        yield new
        flush(new.iterdir())
    settle(folder)


def current(folder: Path, name: str) -> Path:
    """Where to read a file that `swap_files` writes."""
    new = folder / _NEW / name
    return new if new.exists() else folder / name


def settle(folder: Path) -> None:
    """Finish a swap that was stopped after its files had become the current ones."""
    new = folder / _NEW
    if new.is_dir():
        for path in sorted(new.iterdir()):
            path.replace(folder / path.name)
        new.rmdir()


def flush(paths: Iterable[Path]) -> None:
    """Force the files among these paths onto the disk. A network disk may say only now that it is full."""
    for path in filter(Path.is_file, paths):
        # Windows flushes only a file that is open for writing.
        with path.open("r+b") as file:
            os.fsync(file.fileno())


def write_record(path: Path, kind: str, version: int, content: dict[str, Any]) -> None:
    """Store `content` as a JSON object that names its format and the format's version."""
    record = {"format": f"vidgram-{kind}", "version": version, **content}
    with atomic(path) as partial:
        partial.write_text(json.dumps(record, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")


def read_record(path: Path, kind: str, version: int) -> dict[str, Any]:
    """The content that `write_record` stored, if it is of this kind and version."""
    record = parse_json("\n".join(read_lines(path)), str(path))
    if not isinstance(record, dict) or record.pop("format", None) != f"vidgram-{kind}":
        raise InputError(f"{path} is not a vidgram {kind} file.")
    if (found := record.pop("version", None)) != version:
        raise InputError(f"{path} has format version {found}, and this vidgram reads version {version}.")
    return record
