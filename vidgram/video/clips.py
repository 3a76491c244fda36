"""The rows of features that belong to each sentence (the paper's L = 8 clips, section 4.3)."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from vidgram.base.errors import InputError
from vidgram.base.files import atomic, read_record, write_record
from vidgram.text.sentences import Sentence, is_filmed
from vidgram.video.store import Extent, Store, digest_of, map_rows, write_rows

VERSION = 1
ROWS = 8


def index_clips(sentences: Iterable[Sentence], stores: Sequence[Path], output: Path) -> None:
    """Write the folder `output`: for each sentence in order, 8 row numbers into one encoder's stores.

    They are the rows at the middles of 8 equal parts of its interval, or of the whole video if it has none.
    """
    shards = _read_stores(stores)
    extents: dict[str, Extent] = {}
    for shard, offset in zip(shards, _offsets(shards).tolist(), strict=True):
        for video, extent in shard.videos.items():
            if video in extents:
                raise InputError(f"The video {video} is in {shard.path} and in an earlier store too.")
            extents[video] = extent._replace(first=extent.first + offset)
    with atomic(output) as partial:
        partial.mkdir()
        written = write_rows(partial / "rows.npy", _choose_rows(iter(sentences), extents), ROWS, "<i8")
        write_record(partial / "index.json", "clips", VERSION, {**written, "stores": [s.digest for s in shards]})


class Clips:
    """One encoder's features, by the sentence's position in what `index_clips` was given."""

    def __init__(self, index_path: Path, stores: Sequence[Path]) -> None:
        index = read_record(index_path / "index.json", "clips", VERSION)
        shards = _read_stores(stores)
        if index["stores"] != [shard.digest for shard in shards]:
            raise InputError(f"{index_path} was made from other features than {stores[0]}. Index them again.")
        self.width = shards[0].width
        self.grid: list[int] | None = shards[0].encoder.get("grid")
        """If a row is a grid of regions: its time, height, width and channels."""
        self.digest = digest_of(index)
        """Changes with any feature, and with any sentence's rows; not with the files' places."""
        self._numbers = map_rows(index_path / "rows.npy", index["shape"])
        self._rows = [shard.rows for shard in shards]
        self._videos = [shard.videos for shard in shards]
        self._offsets = _offsets(shards)

    def __len__(self) -> int:
        return len(self._numbers)

    def __getitem__(self, indices: np.ndarray) -> np.ndarray:
        """(batch, 8, width), float32."""
        return self._read(self._numbers[indices])

    def one(self, indices: np.ndarray, parts: np.ndarray | int) -> np.ndarray:
        """(batch, width): of each sentence's 8 rows, the one that `parts` names."""
        return self._read(self._numbers[indices, parts])

    def row(self, index: int, part: int, video: str) -> int:
        """Which of its video's rows `one` reads for a sentence."""
        number = self._numbers[index, part]
        shard = np.searchsorted(self._offsets, number, side="right") - 1
        return int(number - self._offsets[shard] - self._videos[shard][video].first)

    def _read(self, numbers: np.ndarray) -> np.ndarray:
        shards = np.searchsorted(self._offsets, numbers, side="right") - 1
        clips = np.empty((*numbers.shape, self.width), np.float32)
        for shard in np.unique(shards):
            here = shards == shard
            clips[here] = self._rows[shard][numbers[here] - self._offsets[shard]]
        return clips


def _read_stores(paths: Sequence[Path]) -> list[Store]:
    if not paths:
        raise ValueError("Clips need at least one store.")
    first, *others = shards = [Store(path) for path in paths]
    for other in others:
        if other.width != first.width:
            raise InputError(f"{other.path} has width {other.width}, and {first.path} has {first.width}.")
        # A cluster's nodes may differ in precision.
        for key in sorted(first.encoder.keys() - {"precision"}):
            if (found := other.encoder.get(key)) != first.encoder[key]:
                raise InputError(f"{other.path} has {key} {found}, and {first.path} has {first.encoder[key]}.")
    return shards


def _offsets(shards: list[Store]) -> np.ndarray:
    """The number of each store's first row, counting through all stores."""
    return np.cumsum([0] + [len(shard.rows) for shard in shards[:-1]])


def _choose_rows(sentences: Iterator[Sentence], extents: dict[str, Extent]) -> Iterator[np.ndarray]:
    middles = (np.arange(ROWS) + 0.5) / ROWS
    while block := [_locate(sentence, extents) for sentence in itertools.islice(sentences, 8192)]:
        start, end, first, rows, seconds_per_row = np.array(block).T[:, :, None]
        times = start + (end - start) * middles
        yield first + np.minimum(np.floor(times / seconds_per_row), rows - 1)


def _locate(sentence: Sentence, extents: dict[str, Extent]) -> tuple[float, ...]:
    if (extent := extents.get(sentence.video)) is None:
        raise InputError(f"The sentence {sentence.id} needs the video {sentence.video}, which has no features.")
    if not is_filmed(sentence, extent.duration):
        raise InputError(
            f"The sentence {sentence.id} is said at {sentence.start:g}-{sentence.end:g} s, "
            f"and the features of {sentence.video} end at {extent.duration:g} s."
        )
    end = extent.duration if sentence.end is None else min(sentence.end, extent.duration)
    return sentence.start or 0.0, end, extent.first, extent.rows, extent.seconds_per_row
