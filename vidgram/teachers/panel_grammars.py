"""Training the grammars of the teacher `panel`, and averaging their span marginals."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count, islice

import numpy as np
import torch
from safetensors.torch import load_file

from vidgram.grammar.factored import FactoredPCFG
from vidgram.grammar.family import Family
from vidgram.grammar.settings import GrammarSettings
from vidgram.neural.hardware import Hardware
from vidgram.neural.weights import write_weights
from vidgram.teachers.cues import by_length
from vidgram.teachers.teacher import Lesson
from vidgram.training.adam import falling
from vidgram.training.batches import Batcher, batches_by_length, epoch_order
from vidgram.training.step import GraphedStep, Model, Step

_GRAMMAR = GrammarSettings(family="factored", nonterminals=64, preterminals=96, symbol_size=64)
_BATCH_SIZE, _EPOCHS, _DECAY = 64, 3, 0.3
_MIN_STEPS, _MAX_STEPS = 100, 1000
_WORDS, _SHORTEST = (200_000, 500_000), 0.8
"""A grammar learns from the shortest sentences: so many words for the first and the last, but at most this share."""

log = logging.getLogger(__name__)


@dataclass
class _Optimiser:
    learning_rate: float = 0.02
    beta1: float = 0.75
    beta2: float = 0.999
    max_gradient_norm: float = 3.0
    matching_weight: float = 0.0


def panel_steps(sentences: int) -> int:
    """How long a grammar trains on so many sentences. A handful is learned by heart in a few steps."""
    return min(max(_EPOCHS * -(-sentences // _BATCH_SIZE), min(_MIN_STEPS, sentences)), _MAX_STEPS)


def train_panel(lesson: Lesson, learned: np.ndarray, count: int, pull: float, direction: float) -> list[Family]:
    """Train `count` grammars on the shortest of the sentences `learned`, with `pull` times the cues' scores added.

    Each finished grammar is kept in the lesson's scratch folder, so that a stop loses at most one.
    """
    lengths = lesson.dataset.lengths(learned)
    ordered = np.sort(lengths)
    within_budget = ordered.cumsum().searchsorted(np.linspace(*_WORDS, count))
    longest = ordered[np.minimum(within_budget, int(_SHORTEST * len(ordered)))]
    portions = [learned[lengths <= limit] for limit in longest]
    tables = {
        number: table
        for numbers in by_length(lesson.dataset, portions[-1])
        for number, table in zip(numbers.tolist(), lesson.cues.scores(numbers, direction), strict=True)
    }

    def scores(numbers: np.ndarray, length: int) -> np.ndarray:
        padded = np.zeros((len(numbers), length + 1, length + 1), np.float32)
        for place, table in zip(padded, map(tables.__getitem__, numbers.tolist()), strict=True):
            place[: len(table), : len(table)] = table
        return pull * padded

    graphed = lesson.device == "cuda" and lesson.cuda_graphs
    batcher = Batcher(lesson.dataset, lesson.vocabulary, torch.device(lesson.device), padded=graphed, scores=scores)
    seeds = np.random.default_rng([lesson.seed, *b"panel"]).integers(2**63, size=count).tolist()
    grammars = []
    for place, (numbers, seed) in enumerate(zip(portions, seeds, strict=True), 1):
        kept = lesson.scratch and lesson.scratch / f"grammar-{place}.safetensors"
        if kept and kept.exists():
            log.info("Grammar %d of the panel's %d is trained already.", place, count)
            grammar: Family = FactoredPCFG(len(lesson.vocabulary), _GRAMMAR)
            grammar.load_state_dict(load_file(kept))
        else:
            log.info("Grammar %d of the panel's %d learns from %d sentences.", place, count, len(numbers))
            grammar = _train(lesson, batcher, numbers, seed)
            if kept:
                write_weights(grammar, kept)
        grammars.append(grammar.to(lesson.device).eval())
    return grammars


def mean_marginals(lesson: Lesson, grammars: Sequence[Family]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The lesson's sentences in groups of one length n: their numbers, and (sentences, n + 1, n + 1) mean marginals."""
    log.info("The panel votes on %d sentences.", len(lesson.numbers))
    batcher = Batcher(lesson.dataset, lesson.vocabulary, torch.device(lesson.device), padded=False)
    for numbers in by_length(lesson.dataset, lesson.numbers):
        batch = batcher(numbers)
        with torch.no_grad():
            marginals = torch.stack([grammar(batch).span_marginals() for grammar in grammars]).mean(0)
        yield numbers, marginals.cpu().numpy()


def _train(lesson: Lesson, batcher: Batcher, numbers: np.ndarray, seed: int) -> Family:
    torch.manual_seed(seed)
    grammar, steps = FactoredPCFG(len(lesson.vocabulary), _GRAMMAR), panel_steps(len(numbers))
    # From random word vectors, a grammar would settle its phrases before it knows which words are alike.
    vectors = lesson.cues.word_vectors()
    grammar.emission.weight.data = vectors @ torch.randn(vectors.shape[1], _GRAMMAR.symbol_size)
    step = Step(Model(grammar).to(batcher.device), _Optimiser(), Hardware(batcher.device, lesson.precision).products)
    take_step = GraphedStep(step) if batcher.padded else step
    batches = batches_by_length(lesson.dataset, numbers, _BATCH_SIZE, seed)
    order = chain.from_iterable(epoch_order(len(batches), seed, epoch) for epoch in count())
    for taken, item in enumerate(islice(order, steps)):
        step.optimiser.rate.fill_(_Optimiser.learning_rate * falling(taken / steps, _DECAY))
        take_step(batcher(batches[item]))
    return grammar
