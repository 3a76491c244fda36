"""What can be said of a trained grammar without reference trees."""

import logging
from collections.abc import Mapping, Sequence

from vidgram.datasets.dataset import Dataset
from vidgram.datasets.order import even_sample
from vidgram.evaluation.baselines import COLLAPSED, baseline_trees
from vidgram.evaluation.scoring import score
from vidgram.evaluation.trees import Tree
from vidgram.grammar.parser import Parser
from vidgram.training.batches import words_of

_PARSED = 200
"""The sentences whose trees show whether a grammar has collapsed."""
_MEASURED = 10_000
"""The most held-out sentences whose likelihood is measured."""
_ENOUGH_SPANS = 50
"""A few short sentences may all branch one way by right."""

log = logging.getLogger(__name__)


def assess(parser: Parser, dataset: Dataset, first_held_out: int) -> dict[str, float]:
    """How the grammar's trees branch, and the likelihood of the sentences that training never saw."""
    return branching(parser.parse(_parsed_sample(dataset))) | held_out_likelihood(parser, dataset, first_held_out)


def held_out_likelihood(parser: Parser, dataset: Dataset, first_held_out: int) -> dict[str, float]:
    """Nats a word on the dataset's sentences from `first_held_out` on, or on an even sample of them if they are many.

    Empty if nothing is held out.
    """
    held_out = range(first_held_out, len(dataset))
    if not held_out:
        return {}
    sentences = words_of(dataset, even_sample(held_out, _MEASURED))
    nats = -sum(parser.log_probabilities(sentences)) / sum(map(len, sentences))
    log.info("%.3f nats a word on %d of %d held-out sentences.", nats, len(sentences), len(held_out))
    return {"held_out_nats_per_word": round(nats, 4), "held_out_sentences": len(sentences), "held_out": len(held_out)}


def collapse(findings: Mapping[str, float], dataset: Dataset) -> str | None:
    """The side to which an assessed grammar has collapsed, if it has."""
    spans = sum(len(words) - 2 for words in set(map(tuple, _parsed_sample(dataset))))
    sides = (side for side in ("left", "right") if findings.get(f"{side}_branching", 0) >= COLLAPSED)
    return next(sides, None) if spans >= _ENOUGH_SPANS else None


def _parsed_sample(dataset: Dataset) -> list[list[str]]:
    return words_of(dataset, even_sample(range(len(dataset)), _PARSED))


def branching(trees: Sequence[Tree]) -> dict[str, float]:
    """The percentage of the binary trees' spans that each one-sided tree has too."""
    if all(len(tree.words) < 3 for tree in trees):
        return {}
    return {
        f"{side}_branching": round(score(baseline_trees(side, (tree.words for tree in trees)), trees).c_f1, 2)
        for side in ("left", "right")
    }
