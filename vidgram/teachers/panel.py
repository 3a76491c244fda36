"""A panel of small grammars as a teacher. Each learns the text with a gentle pull towards the cues of its counts.

A grammar mends much that the cues get wrong, since it must explain all sentences by the same rules. But each one
settles on habits of its own, which the mean of their marginals evens out.
"""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, count, islice

import numpy as np
import torch

from vidgram.base.errors import InputError
from vidgram.grammar.family import Family, new_grammar
from vidgram.grammar.settings import GrammarSettings
from vidgram.teachers.cues import by_length
from vidgram.teachers.teacher import Lesson, Teacher
from vidgram.training.adam import falling
from vidgram.training.batches import Batcher, batches_by_length, epoch_order
from vidgram.training.step import Model, Step

GRAMMAR = GrammarSettings(family="factored", nonterminals=64, preterminals=96, symbol_size=64)
BATCH_SIZE, MAX_STEPS = 64, 1000

_MIN_STEPS, _EPOCHS, _DECAY = 100, 5, 0.3
_WORDS, _SHORTEST = (200_000, 500_000), 0.8
"""A grammar learns from the shortest sentences: so many words for the first and the last, but at most this share."""
_PULL, _MUCH_TEXT = 0.25, 1_000_000
"""What the cues' scores are multiplied by, from so many words on. On fewer, likelihood is a worse guide."""

log = logging.getLogger(__name__)


@dataclass
class _Pace:
    learning_rate: float = 0.02
    beta1: float = 0.75
    beta2: float = 0.999
    max_gradient_norm: float = 3.0
    matching_weight: float = 0.0


def panel_steps(sentences: int) -> int:
    """How long a grammar of the panel trains on so many sentences."""
    steps = _EPOCHS * -(-sentences // BATCH_SIZE)
    # A handful of sentences is learned by heart in a few steps.
    return min(max(steps, min(_MIN_STEPS, sentences)), MAX_STEPS)


class Panel(Teacher):
    """It trains so many `grammars`, on the CPU, from the run's seed. `direction` is as for the teacher `counts`."""

    def __init__(self, grammars: int = 4, direction: float = 1.0) -> None:
        if not isinstance(grammars, int) or grammars < 1:
            raise InputError(f"A panel needs a whole number of grammars, 1 or more, not {grammars!r}.")
        self.grammars, self.direction = grammars, direction

    def span_scores(self, lesson: Lesson) -> Iterator[tuple[str, np.ndarray]]:
        grammars = list(self._train_all(lesson))
        log.info("The panel votes on %d sentences.", len(lesson.numbers))
        batcher = Batcher(lesson.dataset, lesson.vocabulary, torch.device("cpu"), padded=False)
        for numbers in by_length(lesson.dataset, lesson.numbers):
            batch = batcher(numbers)
            with torch.no_grad():
                marginals = torch.stack([grammar(batch).span_marginals() for grammar in grammars]).mean(0)
            yield from zip(lesson.ids(numbers), marginals.numpy(), strict=True)

    def _train_all(self, lesson: Lesson) -> Iterator[Family]:
        lengths = lesson.dataset.lengths(lesson.numbers)
        ordered = np.sort(lengths)
        last = np.minimum(ordered.cumsum().searchsorted(np.linspace(*_WORDS, self.grammars)), _SHORTEST * len(ordered))
        pull = float(np.clip(_PULL * np.sqrt(_MUCH_TEXT / lengths.sum()), _PULL, 1))
        lessons = [lesson.numbers[lengths <= ordered[int(place)]] for place in last]
        tables = {
            number: table
            for numbers in by_length(lesson.dataset, lessons[-1])
            for number, table in zip(numbers.tolist(), lesson.cues.scores(numbers, self.direction), strict=True)
        }

        def scores(numbers: np.ndarray, length: int) -> np.ndarray:
            padded = np.zeros((len(numbers), length + 1, length + 1), np.float32)
            for place, table in zip(padded, map(tables.__getitem__, numbers.tolist()), strict=True):
                place[: len(table), : len(table)] = table
            return pull * padded

        batcher = Batcher(lesson.dataset, lesson.vocabulary, torch.device("cpu"), padded=False, scores=scores)
        seeds = np.random.default_rng([lesson.seed, *b"panel"]).integers(2**63, size=len(lessons)).tolist()
        for place, (numbers, seed) in enumerate(zip(lessons, seeds, strict=True), 1):
            log.info("Grammar %d of the panel's %d learns from %d sentences.", place, len(lessons), len(numbers))
            yield _train(lesson, batcher, numbers, seed)


def _train(lesson: Lesson, batcher: Batcher, numbers: np.ndarray, seed: int) -> Family:
    torch.manual_seed(seed)
    grammar, steps = new_grammar(len(lesson.vocabulary), GRAMMAR), panel_steps(len(numbers))
    step = Step(Model(grammar), _Pace(), lesson.products)
    batches = batches_by_length(lesson.dataset, numbers, BATCH_SIZE, seed)
    order = chain.from_iterable(epoch_order(len(batches), seed, epoch) for epoch in count())
    for taken, item in enumerate(islice(order, steps)):
        step.optimiser.rate = _Pace.learning_rate * falling(taken / steps, _DECAY)
        step(batcher(batches[item]))
    return grammar.eval()
