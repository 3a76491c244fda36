"""Text in, and outputs that appear whole or not at all."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from vidgram.errors import InputError

CONFIG = "vidgram.yaml"
"""The config that `vidgram init` writes and `vidgram run` reads."""
MAX_LINE = 10_000_000
"""Characters."""
_STUDY_FILES = {CONFIG, "work", "results", "logs"}


def read_lines(path: Path) -> Iterator[str]:
    """The lines of a UTF-8 file without their ends, one at a time."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            for line in iter(lambda: file.readline(MAX_LINE + 1), ""):
                if len(line) > MAX_LINE:
                    raise InputError(f"{path} has a line of over {MAX_LINE:,} characters.")
                yield line.removesuffix("\n")
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text ({error.reason}). Save it as UTF-8.") from error


def walk(folder: Path | str, prefix: str = "", above: tuple[str, ...] = ()) -> Iterator[tuple[str, os.DirEntry]]:
    """The files under a folder of inputs, with their names in it, in order. Links are followed, but not in circles.

    Hidden files are left out. So are the config and outputs of a study that is run inside the folder.
    """
    if (real := os.path.realpath(folder)) in above:
        return
    entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    skipped = _STUDY_FILES if any(entry.name in (CONFIG, ".snakemake") for entry in entries) else ()
    for entry in entries:
        if entry.name.startswith(".") or entry.name in skipped:
            continue
        if entry.is_dir():
            yield from walk(entry.path, f"{prefix}{entry.name}/", (*above, real))
        else:
            yield prefix + entry.name, entry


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


def write_record(path: Path, kind: str, version: int, content: dict[str, Any]) -> None:
    """Store `content` as a JSON object that names its format and the format's version."""
    record = {"format": f"vidgram-{kind}", "version": version, **content}
    with atomic(path) as partial:
        partial.write_text(json.dumps(record, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")


def read_record(path: Path, kind: str, version: int) -> dict[str, Any]:
    """The content that `write_record` stored, if it is of this kind and version."""
    try:
        record = json.loads("\n".join(read_lines(path)))
    except json.JSONDecodeError as error:
        raise InputError(f"{path} is damaged: {error}.") from error
    if not isinstance(record, dict) or record.pop("format", None) != f"vidgram-{kind}":
        raise InputError(f"{path} is not a vidgram {kind} file.")
    if (found := record.pop("version", None)) != version:
        raise InputError(f"{path} has format version {found}, and this vidgram reads version {version}.")
    return record
