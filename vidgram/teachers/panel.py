"""A panel of small grammars as a teacher. Each learns the text with a pull towards the cues of its counts.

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
from vidgram.grammar.factored import FactoredPCFG
from vidgram.grammar.family import Family
from vidgram.grammar.settings import GrammarSettings
from vidgram.teachers.cues import by_length
from vidgram.teachers.teacher import Lesson, Teacher
from vidgram.training.adam import falling
from vidgram.training.batches import Batcher, batches_by_length, epoch_order
from vidgram.training.step import Model, Step

_GRAMMAR = GrammarSettings(family="factored", nonterminals=64, preterminals=96, symbol_size=64)
_BATCH_SIZE, _EPOCHS, _DECAY = 64, 3, 0.3
_MIN_STEPS, _MAX_STEPS = 100, 1000
_WORDS, _SHORTEST = (200_000, 500_000), 0.8
"""A grammar learns from the shortest sentences: so many words for the first and the last, but at most this share."""
_LEAST_PULL, _MUCH_TEXT = 0.2, 1_000_000

log = logging.getLogger(__name__)


@dataclass
class _Pace:
    learning_rate: float = 0.02
    beta1: float = 0.75
    beta2: float = 0.999
    max_gradient_norm: float = 3.0
    matching_weight: float = 0.0


def pull(words: int) -> float:
    """What the cues' scores are multiplied by. The less text there is, the worse a guide its likelihood is."""
    return min(_LEAST_PULL * max(1, _MUCH_TEXT / words) ** 0.75, 1)


def panel_size(words: int) -> int:
    """The weaker the pull, the more the grammars differ, and the more of them a steady mean takes."""
    return max(2, round(1.4 / pull(words)))


def panel_steps(sentences: int) -> int:
    """How long a grammar trains on so many sentences. A handful is learned by heart in a few steps."""
    return min(max(_EPOCHS * -(-sentences // _BATCH_SIZE), min(_MIN_STEPS, sentences)), _MAX_STEPS)


class Panel(Teacher):
    """It trains its `grammars` on the CPU, from the run's seed. `direction` is as for the teacher `counts`."""

    def __init__(self, grammars: int | None = None, direction: float = 1.0) -> None:
        if grammars is not None and not (isinstance(grammars, int) and grammars >= 1):
            raise InputError(f"A panel needs a whole number of grammars, 1 or more, not {grammars!r}.")
        self.grammars, self.direction = grammars, direction

    def span_scores(self, lesson: Lesson) -> Iterator[tuple[str, np.ndarray]]:
        words = int(lesson.dataset.lengths(lesson.numbers).sum())
        grammars = list(self._train_all(lesson, self.grammars or panel_size(words), pull(words)))
        log.info("The panel votes on %d sentences.", len(lesson.numbers))
        batcher = Batcher(lesson.dataset, lesson.vocabulary, torch.device("cpu"), padded=False)
        for numbers in by_length(lesson.dataset, lesson.numbers):
            batch = batcher(numbers)
            with torch.no_grad():
                marginals = torch.stack([grammar(batch).span_marginals() for grammar in grammars]).mean(0).numpy()
            # On little text, the cues get a vote of their own.
            if weight := pull(words) - _LEAST_PULL:
                marginals += weight * lesson.cues.marginals(numbers, self.direction)
            yield from zip(lesson.ids(numbers), marginals, strict=True)

    def _train_all(self, lesson: Lesson, grammars: int, strength: float) -> Iterator[Family]:
        lengths = lesson.dataset.lengths(lesson.numbers)
        ordered = np.sort(lengths)
        within_budget = ordered.cumsum().searchsorted(np.linspace(*_WORDS, grammars))
        longest = ordered[np.minimum(within_budget, int(_SHORTEST * len(ordered)))]
        portions = [lesson.numbers[lengths <= limit] for limit in longest]
        tables = {
            number: table
            for numbers in by_length(lesson.dataset, portions[-1])
            for number, table in zip(numbers.tolist(), lesson.cues.scores(numbers, self.direction), strict=True)
        }

        def scores(numbers: np.ndarray, length: int) -> np.ndarray:
            padded = np.zeros((len(numbers), length + 1, length + 1), np.float32)
            for place, table in zip(padded, map(tables.__getitem__, numbers.tolist()), strict=True):
                place[: len(table), : len(table)] = table
            return strength * padded

        batcher = Batcher(lesson.dataset, lesson.vocabulary, torch.device("cpu"), padded=False, scores=scores)
        seeds = np.random.default_rng([lesson.seed, *b"panel"]).integers(2**63, size=grammars).tolist()
        for place, (numbers, seed) in enumerate(zip(portions, seeds, strict=True), 1):
            log.info("Grammar %d of the panel's %d learns from %d sentences.", place, grammars, len(numbers))
            yield _train(lesson, batcher, numbers, seed)


def _train(lesson: Lesson, batcher: Batcher, numbers: np.ndarray, seed: int) -> Family:
    torch.manual_seed(seed)
    grammar, steps = FactoredPCFG(len(lesson.vocabulary), _GRAMMAR), panel_steps(len(numbers))
    # From random word vectors, a grammar would settle its phrases before it knows which words are alike.
    vectors = lesson.cues.word_vectors()
    grammar.emission.weight.data = vectors @ torch.randn(vectors.shape[1], _GRAMMAR.symbol_size)
    step = Step(Model(grammar), _Pace(), lesson.products)
    batches = batches_by_length(lesson.dataset, numbers, _BATCH_SIZE, seed)
    order = chain.from_iterable(epoch_order(len(batches), seed, epoch) for epoch in count())
    for taken, item in enumerate(islice(order, steps)):
        step.optimiser.rate = _Pace.learning_rate * falling(taken / steps, _DECAY)
        step(batcher(batches[item]))
    return grammar.eval()
