"""What can be said of a trained grammar without reference trees."""

import logging
from collections.abc import Mapping, Sequence

from vidgram.datasets.dataset import Dataset
from vidgram.evaluation.baselines import COLLAPSED, baseline_trees
from vidgram.evaluation.scoring import score
from vidgram.evaluation.trees import Tree
from vidgram.grammar.parser import Parser
from vidgram.training.batches import words_of

SENTENCES = 200
_ENOUGH_SPANS = 50
"""A few short sentences may all branch one way by right."""

log = logging.getLogger(__name__)


def assess(parser: Parser, dataset: Dataset, trained_on: int) -> dict[str, float]:
    """How the trees of the dataset's last sentences branch, and the likelihood of those that training never saw."""
    findings = branching(parser.parse(_last(dataset)))
    if sentences := _last(dataset, trained_on):
        nats = -sum(parser.log_probabilities(sentences)) / sum(map(len, sentences))
        log.info("%.3f nats a word on %d held-out sentences.", nats, len(sentences))
        findings["held_out_nats_per_word"] = round(nats, 4)
        findings["held_out_sentences"] = len(sentences)
    return findings


def collapse(findings: Mapping[str, float], dataset: Dataset) -> str | None:
    """The side to which an assessed grammar has collapsed, if it has."""
    spans = sum(len(words) - 2 for words in set(map(tuple, _last(dataset))))
    sides = (side for side in ("left", "right") if findings.get(f"{side}_branching", 0) >= COLLAPSED)
    return next(sides, None) if spans >= _ENOUGH_SPANS else None


def _last(dataset: Dataset, skipped: int = 0) -> list[list[str]]:
    return words_of(dataset, range(skipped, len(dataset))[-SENTENCES:])


def branching(trees: Sequence[Tree]) -> dict[str, float]:
    """The percentage of the binary trees' spans that each one-sided tree has too."""
    if all(len(tree.words) < 3 for tree in trees):
        return {}
    return {
        f"{side}_branching": round(score(baseline_trees(side, (tree.words for tree in trees)), trees).c_f1, 2)
        for side in ("left", "right")
    }
