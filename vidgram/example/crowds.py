"""The example for grounding: four moving shapes in each scene, of which one is narrated."""

import json
import pickle
import random
from pathlib import Path

import numpy as np
from nltk import Tree

from vidgram.example.generate import write_video
from vidgram.example.language import WORDS, sample_derivation
from vidgram.example.scenes import SIDE, Figure, draw, stage_clause
from vidgram.media.programs import require

SECONDS = 5
"""Of a scene, which has one frame a second."""
FIGURES = 4

_CLAUSES, _PLACES = 100, 10
"""Tries for a scene, and for each clause."""
_COLOURS = frozenset(WORDS["colour"].split())
# The middle of a ring is not on it, and a bar is thinner than a region of the toy encoder.
_SOLID = frozenset(WORDS["shape"].split()) - {"ring", "bar"}

_README = """\
Everything in this folder is synthetic. vidgram generated it, in the formats of YouCook2 and YouCook2-Interactions.
Scores on it show that the pipeline works. They say nothing about real language or real video.

videos/        scenes of four moving shapes, each of another colour
captions.json  for each scene, what one of the four does
segments.pkl   the scenes of the validation videos, which training never sees
boxes.pkl      where the narrated shape is in each second of those
"""


def generate_crowds(folder: Path, training: int = 30, validation: int = 4, scenes: int = 100) -> None:
    """Fill `folder` with this many videos of each kind, of `scenes` each."""
    require("ffmpeg")
    (folder / "videos").mkdir(parents=True)
    database, segments = {}, []
    boxes: dict[str, dict[int, tuple[int, ...]]] = {}
    for number, subset in enumerate(["training"] * training + ["validation"] * validation):
        video = f"crowd{number:03}"
        rng, steps, frames = random.Random(video), [], []
        for scene in range(scenes):
            # The first figure to be placed has most room, so the narrated one is drawn afterwards.
            clause, narrated = rng.choice(crowd := stage_crowd(rng))
            frames.append(draw([figure for _, figure in crowd]))
            # YouCook2-Interactions counts seconds from 1.
            start, end = scene * SECONDS + 1, (scene + 1) * SECONDS
            steps.append({"id": scene, "segment": [start, end], "sentence": " ".join(clause.leaves())})
            if subset == "validation":
                segments.append((video, start, end))
                boxes.setdefault(video, {}).update(enumerate(map(tuple, boxes_of(narrated).tolist()), start))
        database[video] = {"subset": subset, "annotations": steps}
        write_video(np.concatenate(frames), folder / "videos" / f"{video}.mp4", fps=1)
    (folder / "captions.json").write_text(json.dumps({"database": database}), encoding="utf-8")
    (folder / "segments.pkl").write_bytes(pickle.dumps(segments))
    (folder / "boxes.pkl").write_bytes(pickle.dumps(boxes))
    (folder / "README.txt").write_text(_README, encoding="utf-8")


def stage_crowd(rng: random.Random) -> list[tuple[Tree, Figure]]:
    """Figures of different colours that stay in the frame and never touch, each with the clause that it acts out."""
    crowd: list[tuple[Tree, Figure]] = []
    unused = set(_COLOURS)
    for _ in range(_CLAUSES):
        clause = sample_derivation(rng, "S_clause")
        if unused.isdisjoint(words := clause.leaves()) or _SOLID.isdisjoint(words):
            continue
        for _ in range(_PLACES):
            place = complex(rng.uniform(8, SIDE - 8), rng.uniform(8, SIDE - 8))
            (figure,) = stage_clause(clause, place, np.linspace(0, 1, SECONDS), rng)
            own = boxes_of(figure)
            if own.min() >= 0 and own.max() < SIDE and not any(_touch(own, boxes_of(other)) for _, other in crowd):
                crowd.append((clause, figure))
                unused -= set(words)
                break
        if len(crowd) == FIGURES:
            return crowd
    # The first figures may have left no room.
    return stage_crowd(rng)


def boxes_of(figure: Figure) -> np.ndarray:
    """(frames, 4): the left, top, right and bottom pixel."""
    x, y = figure.outlines.real, figure.outlines.imag
    return np.stack([x.min(1), y.min(1), x.max(1), y.max(1)], 1).round().astype(int)


def _touch(one: np.ndarray, other: np.ndarray) -> bool:
    return bool(((one[:, :2] <= other[:, 2:]) & (other[:, :2] <= one[:, 2:])).all(1).any())
