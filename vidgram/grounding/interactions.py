"""YouCook2-Interactions (Tan et al. 2021): its files, its two protocols, and the pointing game."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pydantic import FiniteFloat, NonNegativeInt, TypeAdapter, ValidationError

from vidgram.base.errors import InputError
from vidgram.datasets.benchmarks import read_captions
from vidgram.media.pickles import read_pickle

PROTOCOLS = {"authors": "Authors' protocol", "corrected": "Corrected"}
FRAME = 640, 360
"""The width and height to which the authors shrink a larger frame."""
FIXED_POINTS = {"The centre": (0.5, 0.5), "The lower centre": (0.5, 0.75)}
"""In shares of the width and height."""

Box = tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]
"""Left, top, right and bottom, in pixels."""
Size = tuple[int, int]


@dataclass(frozen=True)
class Segment:
    """Seconds `start` to `end` of a video, both included. Second k is frame k - 1 at one frame a second."""

    video: str
    start: int
    end: int
    words: tuple[str, ...]
    boxes: dict[int, Box]
    """By second. Most seconds have none."""
    reach: tuple[float, float]
    """The furthest right and bottom of any box in the video."""

    def frames(self, protocol: str) -> range:
        """The frames that the model is shown. The authors' lack that of the last second."""
        return range(self.start - 1, self.end - (protocol == "authors"))

    def frame_size(self, native: Size, protocol: str) -> Size | None:
        """The frame in which points meet boxes. None if the video's file is too small for boxes in native pixels."""
        if protocol == "authors" or (self.reach[0] <= FRAME[0] and self.reach[1] <= FRAME[1]):
            return min(native[0], FRAME[0]), min(native[1], FRAME[1])
        return native if self.reach[0] <= native[0] and self.reach[1] <= native[1] else None


class Target(NamedTuple):
    box: Box
    frame: Size


def read_segments(segments: Path, boxes: Path, captions: Path) -> list[Segment]:
    """Sorted. A segment's sentence is that of YouCook2's step with the same start."""
    spans = _read(segments, set[tuple[str, NonNegativeInt, NonNegativeInt]], "(video, start, end) tuples")
    drawn = _read(boxes, dict[str, dict[int, Box]], "boxes by video and second")
    sentences = {(step.video, step.start): step.words for step in reversed(list(read_captions(captions, "youcook2")))}
    found = []
    for video, start, end in sorted(spans):
        if end <= start:
            raise InputError(f"{segments}: a segment of {video} runs from second {start} to {end}.")
        if not (words := sentences.get((video, start))):
            raise InputError(f"{captions} has no sentence for {video} at second {start}, which {segments} names.")
        own = drawn.get(video, {})
        right, bottom = (max((box[side] for box in own.values()), default=0) for side in (2, 3))
        within = {second: own[second] for second in range(start, end + 1) if second in own}
        found.append(Segment(video, start, end, words, within, (right, bottom)))
    if not any(segment.boxes for segment in found):
        raise InputError(f"{boxes} has no box in any segment of {segments}.")
    return found


def _read(path: Path, layout: Any, content: str) -> Any:
    with path.open("rb") as stream:
        try:
            return TypeAdapter(layout).validate_python(read_pickle(stream, str(path)))
        except ValidationError as error:
            fault = error.errors()[0]
            raise InputError(f"{path} must hold {content}. At {list(fault['loc'])}: {fault['msg']}.") from None


def accuracy(targets: Sequence[Target], points: Iterable[tuple[float, float]]) -> float:
    """The percentage of points, (x, y), that lie in their box or on its border."""
    hits = (box[0] <= x <= box[2] and box[1] <= y <= box[3] for (box, _), (x, y) in zip(targets, points, strict=True))
    return 100 * sum(hits) / len(targets)


def baselines(targets: Sequence[Target]) -> dict[str, float]:
    """The accuracy of guesses that look at neither the video nor the sentence."""
    shares = np.array([target.box for target in targets]) / np.tile([target.frame for target in targets], 2)
    area = (shares[:, 2:].clip(0, 1) - shares[:, :2].clip(0, 1)).clip(0).prod(1)
    # The best point is sought among the pixels of the authors' frame. The slack absorbs the division's rounding.
    columns, rows = (
        (shares[:, axis, None] - 1e-9 <= places) & (places <= shares[:, axis + 2, None] + 1e-9)
        for axis, places in enumerate(np.arange(side) / side for side in FRAME)
    )
    fixed = {
        label: accuracy(targets, ((x * width, y * height) for _, (width, height) in targets))
        for label, (x, y) in FIXED_POINTS.items()
    }
    best = 100 * float((rows.T.astype(float) @ columns).max()) / len(targets)
    return {"A random point": 100 * float(area.mean()), **fixed, "The best fixed point, chosen on these boxes": best}
