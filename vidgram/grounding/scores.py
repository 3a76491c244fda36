"""The scores of one run on one benchmark, and recall at k, by which two benchmarks score."""

import math
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

import numpy as np

from vidgram.base.files import read_record, write_record

VERSION = 1
RANKS = (1, 5, 10)


@dataclass(frozen=True)
class Scores:
    values: dict[str, float]
    """In percent, by the heading of their column."""
    baselines: dict[str, dict[str, float]]
    """The same for guesses that need no model, by their label."""
    notes: list[str]
    """What was scored, and what was left out."""

    def write(self, path: Path) -> None:
        write_record(path, "grounding-scores", VERSION, asdict(self))

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls(**read_record(path, "grounding-scores", VERSION))


def recalled(scores: np.ndarray, right: np.ndarray) -> list[bool]:
    """For each of RANKS, whether a right candidate is among that many best. A tie goes to the wrong one."""
    if not right.any():
        return [False] * len(RANKS)
    ahead = int((~(scores[~right] < scores[right].max())).sum())
    return [ahead < k for k in RANKS]


def recalled_by_chance(right: np.ndarray) -> list[float]:
    """The expectation of `recalled` for random scores."""
    total, wrong = len(right), int((~right).sum())
    return [1 - math.comb(wrong, min(k, total)) / math.comb(total, min(k, total)) for k in RANKS]
