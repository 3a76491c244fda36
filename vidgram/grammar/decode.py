"""From a table of weights for the spans of one sentence to its best tree, or to the marginals of its spans."""

from functools import partial

import numpy as np

from vidgram.grammar.loops import Loop

_compile = partial(Loop, fastmath=True)


def with_edge_bonus(weights: np.ndarray, bonus: float) -> np.ndarray:
    """A copy with `bonus` added to the spans that end the sentence or, if negative, its size to those that begin it."""
    favoured = weights.copy()
    favoured[np.s_[:, -1] if bonus > 0 else np.s_[0]] += abs(bonus)
    return favoured


@_compile
def heaviest_tree(weights: np.ndarray) -> np.ndarray:
    """The binary tree whose spans have the largest sum of `weights`, (length + 1, length + 1) by start and end.

    With span marginals as weights, it is the tree of minimum risk. Returns (length - 1, 2), parents first.
    """
    length = len(weights) - 1
    chart = np.zeros(weights.shape)
    splits = np.zeros(weights.shape, np.int64)
    for width in range(2, length + 1):
        for start in range(length - width + 1):
            end = start + width
            sums = chart[start, start + 1 : end] + chart[start + 1 : end, end]
            splits[start, end] = start + 1 + np.argmax(sums)
            chart[start, end] = sums.max() + weights[start, end]
    spans = np.empty((length - 1, 2), np.int64)
    spans[0] = 0, length
    found = 1
    for node in range(length - 1):
        start, end = spans[node]
        for first, last in ((start, splits[start, end]), (splits[start, end], end)):
            if last - first > 1:
                spans[found] = first, last
                found += 1
    return spans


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
