"""The two priors of the recipe `best`."""

from collections.abc import Iterator

import numpy as np

from vidgram.datasets.dataset import Dataset
from vidgram.teachers.teacher import Lesson, Teacher
from vidgram.text.vocabulary import Vocabulary

_SMOOTHING = 10
"""How many times a word must be seen before its own endings count as much as the average."""
_HIGHEST_ENDING = 0.5
"""A word that seldom ends sentences rules a boundary out, but one that often does is weak evidence for it."""


class Edge(Teacher):
    """Spans at one edge of the sentence score 1, and those at the other -1/2. It is knowledge about the language."""

    def __init__(self, side: str = "right") -> None:
        self.is_right = side != "left"

    def span_scores(self, lesson: Lesson) -> Iterator[tuple[str, np.ndarray]]:
        for name, tokens in lesson.tokens():
            table = np.zeros((len(tokens) + 1,) * 2, np.float32)
            table[:, -1] += 1 if self.is_right else -0.5
            table[0] += -0.5 if self.is_right else 1
            yield name, table


class Endings(Teacher):
    """What ends sentences ends phrases too, so a span scores by its last word."""

    def span_scores(self, lesson: Lesson) -> Iterator[tuple[str, np.ndarray]]:
        endings = np.minimum(ending_scores(lesson.dataset, lesson.vocabulary, lesson.size), _HIGHEST_ENDING)
        for name, tokens in lesson.tokens():
            table = np.zeros((len(tokens) + 1,) * 2)
            # Every sentence ends on its last word, so that word says nothing about which spans end there.
            table[:, 1:-1] = endings[tokens[:-1]]
            yield name, table


def ending_scores(dataset: Dataset, vocabulary: Vocabulary, sentences: int) -> np.ndarray:
    """For each of the dataset's words, the log of how much more often than the average word it ends a sentence.

    `the` scores about -4 and `pan` about 1. It is counted on the
    leading `sentences`, and needs no tree.
    """
    ids = np.array(vocabulary.encode(dataset.words))
    ends = dataset.offsets[1 : sentences + 1]
    seen, last = (
        np.bincount(ids, np.bincount(tokens, minlength=len(ids)))
        for tokens in (dataset.tokens[: ends[-1]], dataset.tokens[ends - 1])
    )
    average = sentences / ends[-1]
    return np.log((last + _SMOOTHING * average) / (seen + _SMOOTHING) / average)[ids]
