"""The two stages that the recipe `pretrained` adds to `auto`. Neither sees a tree that people made.

The package's English grammar teaches a probe on a frozen encoder. The encoder then teaches the run's own grammar.
"""

import logging
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from vidgram.datasets.order import even_sample
from vidgram.evaluation.trees import Tree
from vidgram.grammar.decode import heaviest_tree, tree_marginals
from vidgram.grammar.factored import FactoredFamily
from vidgram.grammar.family import Family
from vidgram.grammar.parser import Parser, load_parser
from vidgram.grammar.probe import Probe, ProbedEncoder, attention_of, of_one_length, stacked
from vidgram.grammar.sample import derive
from vidgram.grammar.saved import PACKAGED
from vidgram.neural.attention import AttentionReader, TextEncoder
from vidgram.neural.hardware import Hardware
from vidgram.recipes.task import Task
from vidgram.training.adam import falling
from vidgram.training.batches import Batcher, batches_by_length, epoch_order, words_of
from vidgram.training.step import Model, Step

_GENERATED, _SHORTEST, _LONGEST = 2500, 4, 25
"""The probe's sentences, and their words. From many more it would learn its teacher's mistakes too."""
_PROBE_BATCH, _PROBE_RATE = 16, 0.01

_STRENGTH = 2.0
"""Added to a tree's log score for each span that it shares with the encoder's tree."""
_BATCH, _EPOCHS, _RATE, _WARM_UP = 64, 4, 0.02, 10
_FULL_RATE_SHARE = 0.15
"""The encoder teaches at the full rate if it reads this share of the text or more."""

log = logging.getLogger(__name__)


def probed_encoder(task: Task, hardware: Hardware) -> ProbedEncoder | None:
    """The encoder that the task names, if any, with a newly taught probe."""
    settings = task.settings.probe
    if not settings:
        return None
    with torch.random.fork_rng([]):
        torch.manual_seed(task.seed)
        encoder = TextEncoder.from_hub(settings.encoder_for(task.language), settings.layers, settings.pretrained)
    reader = AttentionReader(encoder, hardware)
    return ProbedEncoder(reader, teach_probe(reader, task.seed), settings.weight)


def teach_probe(reader: AttentionReader, seed: int) -> Probe:
    """Fit a probe to the English grammar's trees, as a conditional random field over whole trees.

    The sentences are ones that this grammar generates. On real text it errs in the same places again and again, and a
    probe would copy that.
    """
    log.info("The package's grammar teaches a probe on %s.", reader.encoder.name)
    random = np.random.default_rng([seed, *b"probe"])
    teacher = load_parser(PACKAGED["en"], Hardware(torch.device("cpu"), "float32"))
    teacher.shows_progress = False
    sentences = generate(teacher, _GENERATED, random)
    return fit_probe(attention_of(reader, sentences, "en"), teacher.parse(sentences), random)


def generate(parser: Parser, count: int, random: np.random.Generator) -> list[list[str]]:
    """Sentences of a factored grammar, without the entries that stand for numbers and for rare words."""
    assert isinstance(parser.grammar, FactoredFamily)
    rules, words = parser.grammar.derivation(random), parser.vocabulary.words
    tagged: list[list[int]] = []
    while len(tagged) < count:
        tags = derive(lambda: rules, random, _LONGEST).tags
        if len(tags) >= _SHORTEST:
            tagged.append(tags)
    logits = rules.emissions(list(range(parser.grammar.settings.preterminals))).double()
    logits[:, [word.startswith("<") for word in words]] = -torch.inf
    cumulative = logits.softmax(1).cumsum(1).numpy()
    return [[words[cumulative[tag, :-1].searchsorted(random.random())] for tag in tags] for tags in tagged]


def fit_probe(attention: Sequence[Tensor], trees: Sequence[Tree], random: np.random.Generator) -> Probe:
    """One epoch on the log probability of each sentence's tree. Each one's attention is (n, n, heads)."""
    with torch.random.fork_rng([]):
        torch.manual_seed(random.integers(2**63))
        probe = Probe(attention[0].shape[2])
    groups = of_one_length(attention)
    batches = [group[first : first + _PROBE_BATCH] for group in groups for first in range(0, len(group), _PROBE_BATCH)]
    random.shuffle(batches)
    optimiser = torch.optim.AdamW(probe.parameters(), _PROBE_RATE)
    for step, numbers in enumerate(batches):
        optimiser.param_groups[0]["lr"] = _PROBE_RATE * falling(step / len(batches), 0.5)
        scores = probe(torch.stack([attention[number] for number in numbers]))
        # The loss's derivative by a span's score is its marginal, less 1 if the tree has it.
        derivatives = np.stack([tree_marginals(table) for table in scores.detach().double().numpy()])
        for table, number in zip(derivatives, numbers, strict=True):
            for start, end, _ in trees[number].spans:
                table[start, end] -= 1
        optimiser.zero_grad()
        scores.backward(torch.from_numpy(derivatives).float() / (_PROBE_BATCH * scores.shape[1]))
        optimiser.step()
    return probe


def teach_grammar(grammar: Family, encoder: ProbedEncoder, task: Task, hardware: Hardware) -> None:
    """Go on training the grammar on an even sample of its text, drawn towards the encoder's trees.

    The smaller a share of the text that sample is, the lower the rate, so that the grammar forgets little.
    """
    if not (task.settings.probe and task.settings.probe.sentences):
        return
    numbers = task.used[list(even_sample(range(len(task.used)), task.settings.probe.sentences))]
    log.info("The encoder teaches the grammar on %d sentences.", len(numbers))
    scored = encoder.span_scores(words_of(task.dataset, numbers), task.language)
    votes = dict(zip(numbers.tolist(), map(_vote, scored), strict=True))

    def pull(batch: np.ndarray, length: int) -> np.ndarray:
        return stacked([votes[number] for number in batch.tolist()], length)

    batcher = Batcher(task.dataset, task.vocabulary, hardware.device, padded=False, scores=pull)
    batches = batches_by_length(task.dataset, numbers, _BATCH, task.seed)
    order = np.concatenate([epoch_order(len(batches), task.seed, epoch) for epoch in range(_EPOCHS)])
    step = Step(Model(grammar), task.settings, hardware.products)
    rate = _RATE * min(1, len(numbers) / len(task.used) / _FULL_RATE_SHARE)
    for taken, place in enumerate(order):
        step.optimiser.rate.fill_(rate * falling(taken / len(order), 0.3) * min(1, (taken + 1) / _WARM_UP))
        step(batcher(batches[place]))


def _vote(scores: np.ndarray) -> np.ndarray:
    """A sentence's table with the strength at the spans of the encoder's minimum-risk tree, and 0 elsewhere."""
    vote, spans = np.zeros_like(scores), heaviest_tree(tree_marginals(scores.astype(float)))
    vote[spans[:, 0], spans[:, 1]] = _STRENGTH
    return vote
