"""The compiled loops of `likelihood.py`. Each goes over the spans of one width, and reads children where they lie.

`places` has each span's start and sentence. A *paired* split has children of one kind: two words, in a span of two,
or two spans. A longer span's first and last splits are *edge* splits, which cut off one word.
`for_x` is the gradient at x. Indices are unsigned, since the check for negative ones would keep the inner loops
from being vectorised.
"""

from functools import partial

import numpy as np

from vidgram.neural.loops import Loop

_compile = partial(Loop, fastmath=True, error_model="numpy")


@_compile
def weigh(
    width: int, places: np.ndarray, rows: np.ndarray, words: int, scales: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Bring all splits of a span to the scale of its largest, and add that to its own in `scales`.

    `rows` is `Layout.chart_rows`, and `words` their number.

    Returns:
        Each split's two children, (spans, width - 1, 2), as rows among the words or among the spans, and its weight.
    """
    children, weights = np.empty((len(places), width - 1, 2), np.uint32), np.empty((len(places), width - 1))
    for span in range(len(places)):
        start, sentence, peak = places[span, 0], places[span, 1], -1e300
        for cut in range(width - 1):
            scale = 0.0
            for side, row in enumerate(
                (rows[cut + 1, start, sentence], rows[width - cut - 1, start + cut + 1, sentence])
            ):
                children[span, cut, side] = row if row < words else row - words
                scale += 0.0 if row < words else scales[row - words]
            weights[span, cut], peak = scale, max(peak, scale)
        for cut in range(width - 1):
            weights[span, cut] = np.exp(weights[span, cut] - peak)
        scales[rows[width, start, sentence] - words] += peak
    return children, weights


@_compile
def pair_up(
    children: np.ndarray, weights: np.ndarray, places: np.ndarray, values: np.ndarray, sentence: np.ndarray
) -> np.ndarray:
    """(spans, left child x right child): the sum over the paired splits, times the sentence's part of the rules."""
    size, cuts = np.uint64(values.shape[1]), weights.shape[1]
    edge = int(cuts > 1)
    pairs = np.zeros((len(places), sentence.shape[1]), values.dtype)
    for span in range(len(places)):
        sums, factors = pairs[span], sentence[places[span, 1]]
        for cut in range(edge, cuts - edge):
            left, right = values[children[span, cut, 0]], values[children[span, cut, 1]]
            weight = values.dtype.type(weights[span, cut])
            for b in range(np.uint64(len(sums)) // size):
                share = weight * left[b]
                for c in range(size):
                    sums[b * size + c] += share * right[c]
        for pair in range(len(sums)):
            sums[pair] *= factors[pair]
    return pairs


@_compile
def share_pairs(
    children: np.ndarray,
    weights: np.ndarray,
    places: np.ndarray,
    pairs: np.ndarray,
    for_pairs: np.ndarray,
    values: np.ndarray,
    for_values: np.ndarray,
    sentence: np.ndarray,
    counts: np.ndarray,
) -> None:
    """Back through `pair_up`. It adds to `for_values`, and to each sentence's expected `counts` of the pairs."""
    size, cuts, real = np.uint64(values.shape[1]), weights.shape[1], values.dtype.type
    edge = int(cuts > 1)
    for span in range(len(places)):
        sums, for_sums = pairs[span], for_pairs[span]
        factors, counted = sentence[places[span, 1]], counts[places[span, 1]]
        for pair in range(len(sums)):
            counted[pair] += for_sums[pair] * sums[pair]
            for_sums[pair] *= factors[pair]
        for cut in range(edge, cuts - edge):
            first, second, weight = children[span, cut, 0], children[span, cut, 1], real(weights[span, cut])
            left, right, for_left, for_right = values[first], values[second], for_values[first], for_values[second]
            for b in range(np.uint64(len(sums)) // size):
                share, passed = weight * left[b], real(0)
                for c in range(size):
                    above = for_sums[b * size + c]
                    passed += above * right[c]
                    for_right[c] += above * share
                for_left[b] += weight * passed


@_compile
def add_edges(
    children: np.ndarray, weights: np.ndarray, summed: np.ndarray, spans: np.ndarray, edges: np.ndarray
) -> None:
    """Add the edge splits to `summed`. `edges` is `Chart.edges`."""
    for span in range(len(summed)):
        for side, cut in enumerate((weights.shape[1] - 1, 0)):
            sibling, word = children[span, cut, side], children[span, cut, 1 - side] + side * len(edges) // 2
            sums, rules, weight = summed[span], edges[word], spans.dtype.type(weights[span, cut])
            for b in range(len(rules)):
                share = weight * spans[sibling, b]
                for a in range(len(sums)):
                    sums[a] += share * rules[b, a]


@_compile
def share_edges(
    children: np.ndarray,
    weights: np.ndarray,
    for_summed: np.ndarray,
    spans: np.ndarray,
    for_spans: np.ndarray,
    edges: np.ndarray,
    for_edges: np.ndarray,
) -> None:
    """Back through `add_edges`. It adds to `for_spans` and `for_edges`."""
    real = spans.dtype.type
    for span in range(len(for_summed)):
        for side, cut in enumerate((weights.shape[1] - 1, 0)):
            sibling, word = children[span, cut, side], children[span, cut, 1 - side] + side * len(edges) // 2
            for_sums, rules, for_rules, weight = (
                for_summed[span],
                edges[word],
                for_edges[word],
                real(weights[span, cut]),
            )
            for b in range(len(rules)):
                share, passed = weight * spans[sibling, b], real(0)
                for a in range(len(for_sums)):
                    passed += for_sums[a] * rules[b, a]
                    for_rules[b, a] += share * for_sums[a]
                for_spans[sibling, b] += weight * passed


@_compile
def rescale(
    places: np.ndarray, total: np.ndarray, summed: np.ndarray, divisors: np.ndarray, scales: np.ndarray
) -> None:
    """Normalise the rules by `total`, and move each span's maximum into its scale. `divisors` records both."""
    for span in range(len(places)):
        # A span that the grammar all but forbids underflows to zeros, and must stay zeros.
        totals, peak = total[places[span, 1]], np.finfo(summed.dtype).tiny
        for a in range(len(totals)):
            peak = max(peak, summed[span, a] / totals[a])
        for a in range(len(totals)):
            divisors[span, a] = max(peak * totals[a], np.finfo(summed.dtype).tiny)
            summed[span, a] /= divisors[span, a]
        scales[span] += np.log(peak)
