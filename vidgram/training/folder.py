"""What every kind of run keeps in its folder: one trainer at a time, and a record of its origin."""

import platform
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock
import numpy as np
import torch

from vidgram.base.commit import commit
from vidgram.base.errors import InputError
from vidgram.base.files import settle
from vidgram.base.version import __version__


def versions() -> dict[str, str]:
    return {
        "vidgram": __version__,
        "commit": commit(),
        "python": platform.python_version(),
        "torch": torch.__version__,
        "numpy": np.__version__,
    }


@contextmanager
def sole_trainer(folder: Path) -> Iterator[None]:
    """The system drops this lock when its holder dies, however it dies."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(folder / ".lock", blocking=False)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise InputError(f"Another process is training in {folder}. Stop it, or choose another folder.") from None
    try:
        for leftover in folder.glob(".partial-*.safetensors"):
            leftover.unlink()
        for leftover in folder.glob(".partial-*-.new"):
            shutil.rmtree(leftover)
        settle(folder)
        yield
    finally:
        lock.release()
