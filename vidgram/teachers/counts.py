"""A teacher that only counts, and what all teachers that read the cues share."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from vidgram.teachers.cue_weights import USUAL_PRIOR, choose_set, describe_set
from vidgram.teachers.teacher import Lesson, MarginalTeacher


class CueTeacher(MarginalTeacher):
    """A teacher that reads the cues, under the set of weights that `cue_weights` names."""

    prior = USUAL_PRIOR
    has_direction = True
    cue_weights: str | None = None

    def prior_in(self, language: str) -> str | None:
        # A user's subclass may declare a prior of its own.
        if self.prior != USUAL_PRIOR:
            return self.prior
        return describe_set(choose_set(self.cue_weights, language), language)

    def weighted(self, lesson: Lesson) -> Lesson:
        """The same lesson, whose cues have this teacher's weights."""
        return replace(lesson, cue_weights=choose_set(self.cue_weights, lesson.language))


class Counts(CueTeacher):
    """Its scores are the span marginals of the cues' distribution over trees, and so weigh like a grammar's.

    `direction` scales what it reads about direction. `cue_weights` names a column of cue_weights.tsv, and by default
    the weights are fitted on other languages than the text's.
    """

    description = "a teacher that counts words"

    def __init__(self, direction: float = 1.0, cue_weights: str | None = None) -> None:
        self.direction, self.cue_weights = direction, cue_weights

    def marginals(self, lesson: Lesson) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        from vidgram.teachers.cues import by_length

        cues = self.weighted(lesson).cues
        for numbers in by_length(lesson.dataset, lesson.numbers):
            yield numbers, cues.marginals(numbers, self.direction)
