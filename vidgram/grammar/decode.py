"""From tables of weights for spans to the best trees, or to the marginals of the spans."""

from functools import partial

import numpy as np

from vidgram.neural.loops import Loop

_compile = partial(Loop, fastmath=True)


def with_edge_bonus(weights: np.ndarray, lengths: np.ndarray, bonus: float) -> np.ndarray:
    """A copy of a table of spans, with `bonus` added to those that end their sentences.

    The size of a negative bonus is added to those that begin them.
    """
    favoured = weights.copy()
    if bonus > 0:
        favoured[np.arange(len(lengths)), :, lengths] += bonus
    else:
        favoured[:, 0] -= bonus
    return favoured


def heaviest_tree(weights: np.ndarray) -> np.ndarray:
    """`heaviest_trees` for one sentence, from (length + 1, length + 1) to (length - 1, 2)."""
    return heaviest_trees(weights[None], np.array([len(weights) - 1]))[0]


@_compile
def heaviest_trees(weights: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """For each sentence, the binary tree whose spans have the largest sum in `weights`, a table of spans.

    With span marginals as weights, it is the tree of minimum risk. Returns (batch, longest - 1, 2): each span's start
    and end, parents first. A sentence of n words fills n - 1 rows.
    """
    side = weights.shape[1]
    chart, splits = np.zeros((side, side)), np.zeros((side, side), np.int64)
    trees = np.zeros((len(weights), side - 2, 2), np.int64)
    for sentence, length in enumerate(lengths):
        for width in range(2, length + 1):
            for start in range(length - width + 1):
                end, best = start + width, start + 1
                most = chart[best, end]
                for cut in range(start + 2, end):
                    if chart[start, cut] + chart[cut, end] > most:
                        best, most = cut, chart[start, cut] + chart[cut, end]
                splits[start, end], chart[start, end] = best, most + weights[sentence, start, end]
        spans, found = trees[sentence], 1
        spans[0] = 0, length
        for node in range(length - 1):
            start, end = spans[node]
            for first, last in ((start, splits[start, end]), (splits[start, end], end)):
                if last - first > 1:
                    spans[found] = first, last
                    found += 1
    return trees


@_compile
def tree_marginals(scores: np.ndarray) -> np.ndarray:
    """The probability of each span, where a binary tree's is proportional to exp(the sum of its spans' `scores`).

    Both tables are (length + 1, length + 1) by start and end.
    """
    length = len(scores) - 1
    below, inside = np.zeros(scores.shape), np.zeros(scores.shape)
    for width in range(2, length + 1):
        for start in range(length - width + 1):
            end = start + width
            splits = inside[start, start + 1 : end] + inside[start + 1 : end, end]
            below[start, end] = splits.max() + np.log(np.exp(splits - splits.max()).sum())
            inside[start, end] = below[start, end] + scores[start, end]
    marginals = np.zeros(scores.shape)
    marginals[0, length] = 1
    for width in range(length, 2, -1):
        for start in range(length - width + 1):
            end = start + width
            for split in range(start + 1, end):
                share = marginals[start, end] * np.exp(inside[start, split] + inside[split, end] - below[start, end])
                marginals[start, split] += share
                marginals[split, end] += share
    return np.triu(marginals, 2)
