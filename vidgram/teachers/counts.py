"""A teacher that only counts."""

from collections.abc import Iterator

import numpy as np

from vidgram.teachers.cues import by_length
from vidgram.teachers.teacher import Lesson, Teacher


class Counts(Teacher):
    """Its scores are the span marginals of the cues' distribution over trees, and so weigh like a grammar's.

    `direction` scales what it reads about direction.
    """

    def __init__(self, direction: float = 1.0) -> None:
        self.direction = direction

    def span_scores(self, lesson: Lesson) -> Iterator[tuple[str, np.ndarray]]:
        for numbers in by_length(lesson.dataset, lesson.numbers):
            yield from zip(lesson.ids(numbers), lesson.cues.marginals(numbers, self.direction), strict=True)
