"""The features of one encoder for one shard: a folder with `rows.npy` and `index.json`."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from vidgram.base.digests import digest_of
from vidgram.base.errors import InputError
from vidgram.base.files import atomic, read_record, write_record

VERSION = 1


class Extent(NamedTuple):
    """A video's rows in a store. Row `first + r` covers [r, r + 1) x `seconds_per_row`."""

    first: int
    rows: int
    seconds_per_row: float
    duration: float


@dataclass(frozen=True)
class Store:
    path: Path
    encoder: dict[str, Any]
    """The settings that made the features."""
    videos: dict[str, Extent]
    rows: np.ndarray
    """(rows, width), float32, mapped from the file."""
    digest: str
    """SHA-256 of the rows and of the videos' extents."""

    @property
    def width(self) -> int:
        return self.rows.shape[1]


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


def lay_out(videos: Iterable[tuple[str, int, float, float]]) -> dict[str, Extent]:
    """Place videos one after another, given the id, rows, seconds a row and duration of each."""
    extents, first = {}, 0
    for video, rows, seconds_per_row, duration in videos:
        extents[video] = Extent(first, rows, seconds_per_row, duration)
        first += rows
    return extents


def write_store(
    path: Path, encoder: dict[str, Any], width: int, videos: dict[str, Extent], features: Iterable[np.ndarray]
) -> None:
    """Create a store from `features`: the rows of each of `videos`, in order."""
    with atomic(path) as partial:
        partial.mkdir()
        written = write_rows(partial / "rows.npy", features, width, "<f4")
        extents = {video: extent._asdict() for video, extent in videos.items()}
        index = {"encoder": encoder, "shape": written["shape"], "digest": digest_of([written, extents])}
        write_record(partial / "index.json", "features", VERSION, {**index, "videos": extents})


def read_store(path: Path) -> Store:
    index = read_record(path / "index.json", "features", VERSION)
    videos = {video: Extent(**extent) for video, extent in index["videos"].items()}
    return Store(path, index["encoder"], videos, map_rows(path / "rows.npy", index["shape"]), index["digest"])
