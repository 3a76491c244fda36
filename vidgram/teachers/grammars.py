"""Grammars as a teacher: the mean of their span marginals."""

from collections.abc import Iterator

import numpy as np

from vidgram.base.swap import current
from vidgram.teachers.teacher import Lesson, Teacher

MARGINALS = "marginals.npy"
"""In a grammar's folder: the tables of `Parser.span_marginals` for the lesson's sentences, flattened and joined."""


class Grammars(Teacher):
    def span_scores(self, lesson: Lesson) -> Iterator[tuple[str, np.ndarray]]:
        stored = (np.load(current(folder, MARGINALS)).astype(np.float32) for folder in lesson.grammars)
        marginals, first = np.asarray(sum(stored)) / len(lesson.grammars), 0
        for name, tokens in lesson.tokens():
            side = len(tokens) + 1
            yield name, marginals[first : first + side**2].reshape(side, side)
            first += side**2
