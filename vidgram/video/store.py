"""The features of one encoder for one shard: a folder with `rows.npy` and `index.json`."""

import hashlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from vidgram.base.digests import digest_of
from vidgram.base.errors import InputError
from vidgram.base.files import atomic, read_record, write_record

VERSION = 1

Features = tuple[str, np.ndarray, float, float]
"""A video's id, its (rows, width) features, the seconds that a row covers, and its duration."""


class Extent(NamedTuple):
    """A video's rows in a store. Row `first + r` covers [r, r + 1) x `seconds_per_row`."""

    first: int
    rows: int
    seconds_per_row: float
    duration: float


class Store:
    """What `write_store` wrote."""

    def __init__(self, path: Path) -> None:
        index = read_record(path / "index.json", "features", VERSION)
        self.path, self.width = path, index["shape"][1]
        self.encoder: dict[str, Any] = index["encoder"]
        """The settings that made the features."""
        self.videos = {video: Extent(**extent) for video, extent in index["videos"].items()}
        self.rows = map_rows(path / "rows.npy", index["shape"])
        """(rows, width), float32, mapped from the file."""
        self.digest: str = index["digest"]
        """SHA-256 of the rows and of the videos' extents."""


def write_rows(path: Path, blocks: Iterable[np.ndarray], width: int, dtype: str) -> dict[str, Any]:
    """Stream (n, width) blocks into one .npy file, and return its `shape` and the `digest` of its numbers."""
    count, digest = 0, hashlib.sha256()
    header = {"descr": dtype, "fortran_order": False}
    with path.open("wb") as file:
        # NumPy pads the header so that the first dimension can grow in place.
        np.lib.format.write_array_header_1_0(file, {**header, "shape": (0, width)})
        for block in blocks:
            file.write(data := block.astype(dtype, copy=False).tobytes())
            digest.update(data)
            count += len(block)
        file.seek(0)
        np.lib.format.write_array_header_1_0(file, {**header, "shape": (count, width)})
    return {"shape": [count, width], "digest": digest.hexdigest()}


def map_rows(path: Path, shape: list[int] | None = None) -> np.ndarray:
    """A .npy file as a read-only memory map, which must have `shape` if one is given."""
    try:
        rows = np.asarray(np.lib.format.open_memmap(path, mode="r"))
    except (OSError, ValueError) as error:
        raise InputError(f"{path} cannot be read as a .npy array: {error}.") from error
    if shape is not None and list(rows.shape) != shape:
        raise InputError(f"{path} has shape {rows.shape}, and its index says {tuple(shape)}.")
    return rows


def write_store(path: Path, encoder: dict[str, Any], width: int, videos: Iterable[Features]) -> None:
    """Create a store in which the videos' rows follow one another. One video at a time is held in memory."""
    extents = {}

    def blocks() -> Iterator[np.ndarray]:
        first = 0
        for video, rows, seconds_per_row, duration in videos:
            extents[video] = Extent(first, len(rows), seconds_per_row, duration)._asdict()
            first += len(rows)
            yield rows

    with atomic(path) as partial:
        partial.mkdir()
        written = write_rows(partial / "rows.npy", blocks(), width, "<f4")
        index = {"encoder": encoder, "shape": written["shape"], "digest": digest_of([written, extents])}
        write_record(partial / "index.json", "features", VERSION, {**index, "videos": extents})
