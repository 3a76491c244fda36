"""Training the grammars of the teacher `panel`, and averaging their span marginals."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count, islice

import numpy as np
import torch
from safetensors.torch import load_file

from vidgram.grammar.factored import FactoredPCFG
from vidgram.grammar.fixed import FixedGrammar
from vidgram.grammar.settings import GrammarSettings
from vidgram.neural.hardware import Hardware
from vidgram.neural.weights import write_weights
from vidgram.neural.workers import side_by_side
from vidgram.teachers.cue_weights import ALL
from vidgram.teachers.cues import by_length
from vidgram.teachers.panel import Effort
from vidgram.teachers.teacher import Lesson
from vidgram.training.adam import falling
from vidgram.training.batches import Batcher, batches_by_length, epoch_order
from vidgram.training.step import GraphedStep, Model, Step

_NONTERMINALS, _PRETERMINALS = 64, 96
_BATCH_SIZE, _EPOCHS, _DECAY, _MIN_STEPS = 64, 3, 0.3, 100
_WORDS, _OF_SENTENCES, _SHORTEST = (200_000, 500_000), 100_000, 0.8
"""A grammar learns from the shortest sentences: so many words for the first grammar and for the last, of each so many
sentences, but at most this share."""

log = logging.getLogger(__name__)


@dataclass
class _Optimiser:
    learning_rate: float
    beta1: float = 0.75
    beta2: float = 0.999
    max_gradient_norm: float = 3.0
    matching_weight: float = 0.0


def panel_steps(sentences: int, effort: Effort) -> int:
    """How long a grammar trains on so many sentences. A handful is learned by heart in a few steps."""
    return min(max(_EPOCHS * -(-sentences // _BATCH_SIZE), min(_MIN_STEPS, sentences)), effort.steps)


def train_panel(lesson: Lesson, size: int, effort: Effort, pull: float, direction: float) -> list[FactoredPCFG]:
    """Train `size` grammars side by side on the lesson's shortest sentences, with `pull` times the cues' scores added.

    Each finished grammar is kept in the lesson's scratch folder, so that a stop loses only those under way.
    """
    portions = _portions(lesson, size)
    batcher = _batcher_with_cues(lesson, portions[-1], pull, direction)
    seeds = np.random.default_rng([lesson.seed, *b"panel"]).integers(2**63, size=size).tolist()
    vectors = lesson.cues.word_vectors()
    # Torch has one stream of random numbers, so the threads must not draw from it.
    grammars = [_new_grammar(lesson, vectors, effort.symbol_size, seed) for seed in seeds]
    # A panel that vidgram 0.2 began had the set `all`, whatever its language was.
    stem = "panel" if lesson.cue_weights == ALL else f"panel-{lesson.cue_weights}"

    def train(place: int) -> None:
        kept = lesson.scratch and lesson.scratch / f"{stem}-{place + 1}.safetensors"
        weights = load_file(kept) if kept and kept.exists() else {}
        # A panel that vidgram 0.2 began on much text had other sizes.
        if weights and weights["emission.weight"].shape == grammars[place].emission.weight.shape:
            log.info("Grammar %d of the panel's %d is trained already.", place + 1, size)
            grammars[place].load_state_dict(weights)
            return
        log.info("Grammar %d of the panel's %d learns from %d sentences.", place + 1, size, len(portions[place]))
        _train(grammars[place], lesson, batcher, portions[place], effort, seeds[place])
        if kept:
            write_weights(grammars[place], kept)

    # The slowest go first, so that the threads end together.
    for _ in side_by_side(train, reversed(range(size)), batcher.device):
        pass
    return grammars


def mean_marginals(
    lesson: Lesson, grammars: Sequence[FactoredPCFG], effort: Effort
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The lesson's sentences in groups of one length n: their numbers, and (sentences, n + 1, n + 1) mean marginals.

    The grammars take turns, a few to a group. A student that learns from all the groups hears all the grammars.
    """
    log.info("The panel votes on %d sentences.", len(lesson.numbers))
    batcher = Batcher(lesson.dataset, lesson.vocabulary, torch.device(lesson.device), padded=False)
    voters = [fixed.forests(fixed.emissions(slice(None)), effort.temperature) for fixed in map(FixedGrammar, grammars)]
    random = np.random.default_rng([lesson.seed, *b"voters"])

    def vote(group: tuple[np.ndarray, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        numbers, turns = group
        batch = batcher(numbers)
        chosen = [voters[turn] for turn in turns[: effort.voters]]
        marginals = [forest_of(batch).span_marginals() for forest_of in chosen]
        return numbers, torch.stack(marginals).mean(0).cpu().numpy()

    groups = ((numbers, random.permutation(len(voters))) for numbers in by_length(lesson.dataset, lesson.numbers))
    return side_by_side(vote, groups, batcher.device)


def _portions(lesson: Lesson, size: int) -> list[np.ndarray]:
    """The numbers of the sentences that each grammar learns from. Each portion holds those before it."""
    learned = lesson.numbers[lesson.numbers < lesson.size]
    lengths = lesson.dataset.lengths(learned)
    ordered = np.sort(lengths)
    budgets = np.linspace(*_WORDS, size) * max(1, len(learned) / _OF_SENTENCES)
    longest = ordered[np.minimum(ordered.cumsum().searchsorted(budgets), int(_SHORTEST * len(ordered)))]
    return [learned[lengths <= limit] for limit in longest]


def _batcher_with_cues(lesson: Lesson, numbers: np.ndarray, pull: float, direction: float) -> Batcher:
    """It gives batches of these sentences whose scores are `pull` times those of the cues."""
    cues, groups = lesson.cues, list(by_length(lesson.dataset, numbers))
    scored = side_by_side(lambda group: pull * cues.scores(group, direction), groups, torch.device("cpu"))
    tables = dict(zip(np.concatenate(groups).tolist(), chain.from_iterable(scored), strict=True))

    def scores(numbers: np.ndarray, length: int) -> np.ndarray:
        padded = np.zeros((len(numbers), length + 1, length + 1), np.float32)
        for place, table in zip(padded, map(tables.__getitem__, numbers.tolist()), strict=True):
            place[: len(table), : len(table)] = table
        return padded

    graphed = lesson.device == "cuda" and lesson.cuda_graphs
    return Batcher(lesson.dataset, lesson.vocabulary, torch.device(lesson.device), padded=graphed, scores=scores)


def _new_grammar(lesson: Lesson, vectors: torch.Tensor, symbol_size: int, seed: int) -> FactoredPCFG:
    torch.manual_seed(seed)
    sizes = GrammarSettings(
        family="factored", nonterminals=_NONTERMINALS, preterminals=_PRETERMINALS, symbol_size=symbol_size
    )
    grammar = FactoredPCFG(len(lesson.vocabulary), sizes)
    # From random word vectors, a grammar would settle its phrases before it knows which words are alike.
    grammar.emission.weight.data = vectors @ torch.randn(vectors.shape[1], symbol_size)
    return grammar.to(lesson.device)


def _train(
    grammar: FactoredPCFG, lesson: Lesson, batcher: Batcher, numbers: np.ndarray, effort: Effort, seed: int
) -> None:
    step = Step(Model(grammar), _Optimiser(effort.learning_rate), Hardware(batcher.device, lesson.precision).products)
    take_step, steps = GraphedStep(step) if batcher.padded else step, panel_steps(len(numbers), effort)
    batches = batches_by_length(lesson.dataset, numbers, _BATCH_SIZE, seed)
    order = chain.from_iterable(epoch_order(len(batches), seed, epoch) for epoch in count())
    for taken, item in enumerate(islice(order, steps)):
        step.optimiser.rate.fill_(effort.learning_rate * falling(taken / steps, _DECAY))
        take_step(batcher(batches[item]))
