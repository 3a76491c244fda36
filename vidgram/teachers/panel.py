"""A panel, or ensemble, of small grammars as a teacher. Each learns the text with a pull towards the cues.

A grammar mends much that the cues get wrong, since it must explain all sentences by the same rules. But each one
settles on habits of its own, which the mean of their marginals evens out.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from vidgram.base.errors import InputError
from vidgram.teachers.counts import CueTeacher
from vidgram.teachers.teacher import Lesson
from vidgram.text.vocabulary import Vocabulary, is_ending

_LEAST_PULL, _MUCH_TEXT = 0.2, 1_000_000
_SAMPLE = 300_000
"""The grammars learn from at most so many sentences."""


class Effort(NamedTuple):
    """How each grammar of a panel learns and votes."""

    steps: int
    learning_rate: float
    symbol_size: int
    vocabulary_size: int
    voters: int
    """So many grammars vote on each sentence."""
    temperature: float


def effort(words: int) -> Effort:
    """On much text there are many grammars, and many sentences even out their faults. So each can be hasty."""
    if words < 0.75 * _MUCH_TEXT:
        return Effort(steps=1000, learning_rate=0.02, symbol_size=64, vocabulary_size=10_000, voters=7, temperature=1)
    return Effort(steps=600, learning_rate=0.04, symbol_size=48, vocabulary_size=6000, voters=4, temperature=1.25)


def pull(words: int) -> float:
    """What the cues' scores are multiplied by. The less text there is, the worse a guide its likelihood is."""
    return min(_LEAST_PULL * max(1, _MUCH_TEXT / words) ** 0.75, 1)


def panel_size(words: int) -> int:
    """The number of grammars. The weaker the pull, the more they differ, and more text pays for more of them."""
    if words < _MUCH_TEXT:
        return max(2, round(1.4 / pull(words)))
    return min(round(8 * (words / _MUCH_TEXT) ** 0.4), 16)


class Panel(CueTeacher):
    """A span's score is its mean marginal under a few of so many `grammars`. The rest is as for `counts`."""

    wants_gpu = True
    description = "a panel of small grammars"

    def __init__(self, grammars: int | None = None, direction: float = 1.0, cue_weights: str | None = None) -> None:
        if grammars is not None and not (isinstance(grammars, int) and grammars >= 1):
            raise InputError(f"A panel needs a whole number of grammars, 1 or more, not {grammars!r}.")
        self.grammars, self.direction, self.cue_weights = grammars, direction, cue_weights

    def marginals(self, lesson: Lesson) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        from vidgram.teachers.panel_grammars import mean_marginals, train_panel

        lesson = self.weighted(lesson)
        learned = lesson.numbers[lesson.numbers < lesson.size]
        words = int(lesson.dataset.lengths(learned).sum())
        # On little text, the cues get a vote of their own. Otherwise only the grammars' sample needs cues.
        cue_weight = pull(words) - _LEAST_PULL
        sample = lesson if cue_weight else replace(lesson, numbers=learned[:_SAMPLE])
        sample = replace(sample, vocabulary=_small_vocabulary(sample, effort(words).vocabulary_size))
        grammars = train_panel(sample, self.grammars or panel_size(words), effort(words), pull(words), self.direction)
        asked = replace(lesson, vocabulary=sample.vocabulary)
        for numbers, marginals in mean_marginals(asked, grammars, effort(words)):
            if cue_weight:
                marginals += cue_weight * sample.cues.marginals(numbers, self.direction)
            yield numbers, marginals.astype(np.float16)


def _small_vocabulary(lesson: Lesson, size: int) -> Vocabulary:
    """The softmax over the vocabulary is most of a small grammar's step."""
    if sum(not is_ending(entry) for entry in lesson.vocabulary.words[1:]) <= size:
        return lesson.vocabulary
    counts = lesson.dataset.leading_counts(min(int(lesson.numbers[-1]) + 1, lesson.size))
    return Vocabulary.commonest(counts, size, rare_count=2)
