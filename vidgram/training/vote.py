"""Parse-focusing: teachers vote on a tree for each training sentence, and a grammar is drawn towards it."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from vidgram.corpus.dataset import Dataset
from vidgram.corpus.vocabulary import Vocabulary
from vidgram.grammar.decode import heaviest_tree, with_edge_bonus
from vidgram.grammar.layout import Layout
from vidgram.grammar.parser import Parser
from vidgram.training.settings import FocusSettings

MARGINALS = "marginals.npy"
"""In a teacher's folder: the tables of `Parser.span_marginals` for the voted sentences, flattened and joined."""

_SMOOTHING = 10
"""How many times a word must be seen before its own endings count as much as the average."""

_HIGHEST_ENDING = 0.5
"""A word that seldom ends sentences rules a boundary out, but one that often does is weak evidence for it."""


def ending_scores(dataset: Dataset, vocabulary: Vocabulary, sentences: int) -> np.ndarray:
    """For each of the dataset's words, the log of how much more often than the average word it ends a sentence.

    What ends sentences ends phrases too, so `the` scores about -4 and `pan` about 1. It is counted on the
    leading `sentences`, and needs no tree.
    """
    ids = np.array(vocabulary.encode(dataset.words))
    ends = dataset.offsets[1 : sentences + 1]
    seen, last = (
        np.bincount(ids, np.bincount(tokens, minlength=len(ids)))
        for tokens in (dataset.tokens[: ends[-1]], dataset.tokens[ends - 1])
    )
    average = sentences / ends[-1]
    return np.log((last + _SMOOTHING * average) / (seen + _SMOOTHING) / average)[ids]


def likeliest(teachers: Sequence[Parser], sentences: Sequence[Sequence[str]]) -> int:
    """The number of the teacher that gives these sentences the highest probability. It needs no tree."""
    return int(np.argmax([sum(teacher.log_probabilities(sentences)) for teacher in teachers]))


class Vote:
    """For each sentence in `indices`, the tree with the largest sum of mean marginals and priors."""

    def __init__(
        self,
        dataset: Dataset,
        indices: np.ndarray,
        teachers: Sequence[Path],
        endings: np.ndarray,
        settings: FocusSettings,
    ) -> None:
        marginals = sum(np.load(folder / MARGINALS).astype(np.float32) for folder in teachers) / len(teachers)
        sides = dataset.lengths(indices) + 1
        self.strength, bonus = settings.strength, settings.right_edge_bonus
        self.trees: dict[int, np.ndarray] = {}
        for index, table in zip(indices.tolist(), np.split(marginals, (sides**2).cumsum()[:-1]), strict=True):
            tokens = dataset.tokens[dataset.offsets[index] : dataset.offsets[index + 1]]
            weights = with_edge_bonus(table.reshape(len(tokens) + 1, -1), bonus)
            weights -= with_edge_bonus(np.zeros_like(weights), -bonus / 2)
            # Every sentence ends on its last word, so that word says nothing about which spans end there.
            weights[:, 1:-1] += settings.ending_weight * np.minimum(endings[tokens[:-1]], _HIGHEST_ENDING)
            self.trees[index] = heaviest_tree(weights)

    def focus(self, indices: np.ndarray, layout: Layout) -> np.ndarray:
        """(spans,) for a batch: the strength at the spans of the voted trees, and 0 elsewhere."""
        focus = np.zeros(sum(layout.sizes), np.float32)
        for sentence, index in enumerate(indices.tolist()):
            start, end = self.trees[index].T
            focus[layout.host_span_row(end - start, start, sentence)] = self.strength
        return focus
