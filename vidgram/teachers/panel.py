"""A panel, or ensemble, of small grammars as a teacher. Each learns the text with a pull towards the cues.

A grammar mends much that the cues get wrong, since it must explain all sentences by the same rules. But each one
settles on habits of its own, which the mean of their marginals evens out.
"""

from collections.abc import Iterator

import numpy as np

from vidgram.base.errors import InputError
from vidgram.teachers.counts import CUE_PRIOR
from vidgram.teachers.teacher import Lesson, Teacher

_LEAST_PULL, _MUCH_TEXT = 0.2, 1_000_000


def pull(words: int) -> float:
    """What the cues' scores are multiplied by. The less text there is, the worse a guide its likelihood is."""
    return min(_LEAST_PULL * max(1, _MUCH_TEXT / words) ** 0.75, 1)


def panel_size(words: int) -> int:
    """The number of grammars. The weaker the pull, the more they differ, and the more a steady mean takes."""
    return max(2, round(1.4 / pull(words)))


class Panel(Teacher):
    """A span's score is its mean marginal under so many `grammars`. `direction` is as for the teacher `counts`."""

    reads_clips = False
    wants_gpu = True
    description = "a panel of small grammars"
    prior = CUE_PRIOR
    has_direction = True

    def __init__(self, grammars: int | None = None, direction: float = 1.0) -> None:
        if grammars is not None and not (isinstance(grammars, int) and grammars >= 1):
            raise InputError(f"A panel needs a whole number of grammars, 1 or more, not {grammars!r}.")
        self.grammars, self.direction = grammars, direction

    def span_scores(self, lesson: Lesson) -> Iterator[tuple[str, np.ndarray]]:
        from vidgram.teachers.panel_grammars import mean_marginals, train_panel

        learned = lesson.numbers[lesson.numbers < lesson.size]
        words = int(lesson.dataset.lengths(learned).sum())
        grammars = train_panel(lesson, learned, self.grammars or panel_size(words), pull(words), self.direction)
        # On little text, the cues get a vote of their own.
        cue_weight = pull(words) - _LEAST_PULL
        for numbers, marginals in mean_marginals(lesson, grammars):
            if cue_weight:
                marginals += cue_weight * lesson.cues.marginals(numbers, self.direction)
            yield from zip(lesson.ids(numbers), marginals, strict=True)
