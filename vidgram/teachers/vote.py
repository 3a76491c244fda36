"""Parse-focusing: teachers vote on a tree for each training sentence, and a grammar is drawn towards it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vidgram.datasets.dataset import Dataset
from vidgram.grammar.decode import heaviest_tree
from vidgram.teachers.store import SpanScores


@dataclass(frozen=True)
class Vote:
    """For each sentence, the binary tree with the largest weighted sum of the teachers' stored scores."""

    dataset: Dataset
    teachers: Sequence[tuple[float, SpanScores]]
    """The weight and the scores of each teacher."""
    strength: float
    soft: bool = False
    """If true, the sums themselves draw the grammar, and no tree is chosen."""

    def scores(self, numbers: np.ndarray, length: int) -> np.ndarray:
        """What is added to the log score of each span of these sentences, as (sentences, length + 1, length + 1).

        It is the strength at the spans of the voted trees, and 0 elsewhere or if all teachers abstained.
        """
        scores = np.zeros((len(numbers), length + 1, length + 1), np.float32)
        for table, number, words in zip(scores, numbers.tolist(), self.dataset.lengths(numbers).tolist(), strict=True):
            sums = self._sums(number, words)
            if sums is None:
                continue
            if self.soft:
                table[: words + 1, : words + 1] = self.strength * sums
            else:
                starts, ends = heaviest_tree(sums).T
                table[starts, ends] = self.strength
        return scores

    def _sums(self, number: int, words: int) -> np.ndarray | None:
        sums = None
        for weight, teacher in self.teachers:
            table = teacher.table(number, words)
            if table is None:
                continue
            if sums is None:
                sums = np.zeros(table.shape, np.float32)
            sums += weight * table
        return sums
