"""The most probable tree of one sentence under the compound PCFG (equation 15).

A maximum is no matrix product, so these are compiled loops. They release the interpreter's lock.
"""

from functools import partial
from typing import Any

import numpy as np
from llvmlite.ir import FunctionType
from numba.extending import intrinsic

from vidgram.neural.loops import compile_cached

IMPOSSIBLE = -1e30
"""Stands for log 0, since the kernels promise the compiler finite numbers."""

_compile = partial(compile_cached, fastmath=True)


def arrange_blocks(table: np.ndarray, n: int) -> np.ndarray:
    """(any, S, S) to (any, S x S) in the order that `viterbi` reads: the blocks NN, NP, PN and PP."""
    blocks = table[:, :n, :n], table[:, :n, n:], table[:, n:, :n], table[:, n:, n:]
    return np.concatenate([block.reshape(len(table), -1) for block in blocks], axis=1)


@intrinsic
def _larger(_: Any, first: Any, second: Any) -> Any:
    """LLVM's own maximum. Unlike Numba's `max`, it lets a running maximum be vectorised."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = values[0].type
        maximum = builder.module.declare_intrinsic("llvm.maxnum", [kind], FunctionType(kind, [kind, kind]))
        return builder.call(maximum, values, fastmath=("fast",))

    return first(first, second), generate


@_compile
def _best_sum(first: np.ndarray, second: np.ndarray) -> float:
    best = first[0] + second[0]
    for index in range(len(first)):
        best = _larger(best, first[index] + second[index])  # type: ignore[call-arg]
    return best


@_compile
def _raise_pairs(pairs: np.ndarray, left: np.ndarray, right: np.ndarray) -> None:
    """pairs[B, C] = max(pairs[B, C], left[B] + right[C]), with `pairs` flat."""
    for b in range(len(left)):
        row, score = pairs[b * len(right) : (b + 1) * len(right)], left[b]
        for c in range(len(right)):
            row[c] = max(row[c], score + right[c])


@_compile
def _score_pairs(pairs: np.ndarray, chart: np.ndarray, emissions: np.ndarray, start: int, end: int) -> tuple[int, int]:
    """Fill `pairs` with the best score of each pair of children, and return the part of it that is in use."""
    n, p = chart.shape[2], emissions.shape[1]
    word_last, word_first, both_words = n * n, n * n + n * p, n * n + 2 * n * p
    low, high = (both_words, len(pairs)) if end - start == 2 else (0, both_words)
    pairs[low:high] = IMPOSSIBLE
    if end - start == 2:
        _raise_pairs(pairs[both_words:], emissions[start], emissions[start + 1])
    else:
        for split in range(start + 2, end - 1):
            _raise_pairs(pairs, chart[start, split], chart[split, end])
        _raise_pairs(pairs[word_last:], chart[start, end - 1], emissions[end - 1])
        _raise_pairs(pairs[word_first:], emissions[start], chart[start + 1, end])
    return low, high


@_compile
def viterbi(
    root: np.ndarray,
    by_parent: np.ndarray,
    by_sentence: np.ndarray,
    normaliser: np.ndarray,
    emissions: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The most probable labelled tree of a sentence of 2+ words.

    Args:
        root: (N,) log probabilities.
        by_parent, by_sentence: (N, S x S) and (S x S,), the parts of the binary logits, from `arrange_blocks`.
        normaliser: (N,), which turns their sum into log probabilities.
        emissions: (length, P) log probabilities.

    Returns:
        The spans, (length - 1, 3) rows of start, end and nonterminal, parents first; the preterminals, (length,).
    """
    n, (length, p) = len(root), emissions.shape
    chart = np.empty((length, length + 1, n), root.dtype)
    pairs = np.empty_like(by_sentence)
    for width in range(2, length + 1):
        for start in range(length - width + 1):
            low, high = _score_pairs(pairs, chart, emissions, start, start + width)
            pairs[low:high] += by_sentence[low:high]
            for a in range(n):
                chart[start, start + width, a] = _best_sum(pairs[low:high], by_parent[a, low:high]) - normaliser[a]

    # Only length - 1 spans are in the tree, so finding their children again beats keeping back-pointers.
    spans, tags = np.empty((length - 1, 3), np.int64), np.empty(length, np.int64)
    spans[0] = 0, length, np.argmax(root + chart[0, length])
    found = 1
    for node in range(length - 1):
        start, end, a = spans[node]
        low, high = _score_pairs(pairs, chart, emissions, start, end)
        best = np.argmax(pairs[low:high] + by_sentence[low:high] + by_parent[a, low:high])
        if end - start == 2:
            split, (b, c) = start + 1, divmod(best, p)
        elif best >= n * n + n * p:
            split, (b, c) = start + 1, divmod(best - n * n - n * p, n)
        elif best >= n * n:
            split, (b, c) = end - 1, divmod(best - n * n, p)
        else:
            b, c = divmod(best, n)
            split = start + 2 + np.argmax(chart[start, start + 2 : end - 1, b] + chart[start + 2 : end - 1, end, c])
        for first, last, label in ((start, split, b), (split, end, c)):
            if last - first == 1:
                tags[first] = label
            else:
                spans[found] = first, last, label
                found += 1
    return spans, tags
