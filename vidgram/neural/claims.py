"""Spreading the jobs of one machine over its GPUs."""

import os
from collections.abc import Sequence
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from vidgram.base.meeting import meeting_place

_held: list[BaseFileLock] = []


def claim(gpus: Sequence[str]) -> int:
    """The index of the GPU, among these ids, that the fewest processes have claimed.

    A claim is a lock, so it ends with its process, however that ends.
    """
    folder = meeting_place("gpus")
    with FileLock(folder / "choosing"):
        loads = [sum(map(_is_held, list(folder.glob(f"{gpu}.*")))) for gpu in gpus]
        index = loads.index(min(loads))
        lock = FileLock(folder / f"{gpus[index]}.{os.getpid()}.{len(_held)}", thread_local=False)
        lock.acquire()
        _held.append(lock)
    return index


def _is_held(file: Path) -> bool:
    try:
        with FileLock(file, blocking=False):
            file.unlink(missing_ok=True)
    except Timeout:
        return True
    return False
