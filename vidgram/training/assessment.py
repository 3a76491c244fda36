"""What can be said of a trained grammar without reference trees."""

import logging
from collections.abc import Sequence

from vidgram.baselines import COLLAPSED, baseline_trees
from vidgram.corpus.dataset import Dataset
from vidgram.grammar.parser import Parser
from vidgram.scoring import score
from vidgram.training.batches import words_of
from vidgram.trees import Tree

SENTENCES = 200

log = logging.getLogger(__name__)


def assess(parser: Parser, dataset: Dataset, trained_on: int) -> dict[str, float]:
    """The likelihood of the dataset's last sentences if training never saw them, and how their trees branch."""
    unseen = range(trained_on, len(dataset))
    sentences = words_of(dataset, (unseen or range(len(dataset)))[-SENTENCES:])
    findings = branching(parser.parse(sentences))
    for side in ("left", "right"):
        if (share := findings.get(f"{side}_branching", 0)) >= COLLAPSED:
            log.warning("This grammar has collapsed: %.0f%% of its spans are those of %s-branching.", share, side)
    if unseen:
        nats = -sum(parser.log_probabilities(sentences)) / sum(map(len, sentences))
        log.info("%.3f nats a word on %d held-out sentences.", nats, len(sentences))
        findings["held_out_nats_per_word"] = round(nats, 4)
    return findings


def branching(trees: Sequence[Tree]) -> dict[str, float]:
    """The percentage of the binary trees' spans that each one-sided tree has too."""
    if all(len(tree.words) < 3 for tree in trees):
        return {}
    return {
        f"{side}_branching": round(score(baseline_trees(side, (tree.words for tree in trees)), trees).c_f1, 2)
        for side in ("left", "right")
    }
