"""The finished videos of a shard in progress, kept so that a killed job can go on."""

import shutil
from functools import cache
from pathlib import Path

import numpy as np

from vidgram.base.digests import file_digest
from vidgram.base.files import atomic, flush

_PREFIX = "features-"


class Journal:
    """One file for each finished video, named after its content, in a folder named after the job's settings."""

    def __init__(self, parent: Path, digest: str) -> None:
        self.folder = parent / f"{_PREFIX}{digest}"
        self._digest_of = cache(file_digest)
        for other in parent.glob(_PREFIX + "[0-9a-f]" * len(digest)):
            if other != self.folder:
                shutil.rmtree(other)

    def holds(self, video: Path) -> bool:
        return self._file(video).exists()

    def add(self, video: Path, features: list[np.ndarray]) -> None:
        """Keep one video's rows, an array for each encoder."""
        with atomic(self._file(video)) as partial:
            np.savez(partial, *features)
            flush([partial])

    def read(self, video: Path, encoder: int) -> np.ndarray:
        with np.load(self._file(video)) as arrays:
            return arrays[f"arr_{encoder}"]

    def clear(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def _file(self, video: Path) -> Path:
        return self.folder / f"{self._digest_of(video)}.npz"
