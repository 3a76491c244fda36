"""Replacing several files of a folder as one, on any file system.

The new files are written into a hidden folder, and one rename makes them the current ones. They then move to their
places. A reader that asks `current` sees all the old files or all the new ones, wherever the writer was stopped.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from vidgram.base.files import atomic

_NEW = ".new"


@contextmanager
def swap_files(folder: Path) -> Iterator[Path]:
    """Yield an empty folder. If the block succeeds, its files replace those of the same names in `folder`."""
    settle(folder)
    with atomic(folder / _NEW) as new:
        new.mkdir()
        yield new
        # A network disk may say only now that it is full.
        for path in new.iterdir():
            with path.open("rb") as file:
                os.fsync(file.fileno())
    settle(folder)


def current(folder: Path, name: str) -> Path:
    """Where to read a file that `swap_files` writes."""
    new = folder / _NEW / name
    return new if new.exists() else folder / name


def settle(folder: Path) -> None:
    """Finish a swap that was stopped after its files had become the current ones."""
    if (new := folder / _NEW).is_dir():
        for path in sorted(new.iterdir()):
            path.replace(folder / path.name)
        new.rmdir()
