"""The inside and outside passes of the factored PCFG, as matrix products with compiled loops between them.

A span's inside vector is multiplied once by the left and right rules, which gives its `sides`: for each parent, its
weight as a left child, then as a right one. A split is then an elementwise product (Liu et al. 2023, section 3).
Each vector is kept with a sum of 1, beside the log of what it was divided by.
"""

from functools import partial
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor

from vidgram.grammar.layout import Layout
from vidgram.grammar.loops import Loop

_compile = partial(Loop, fastmath=True, error_model="numpy")
_TINY = 1e-30


class Chart:
    """Its rows are the layout's words and then its spans. It runs on a CPU, and no gradient flows through it."""

    def __init__(self, words: Tensor, rules: Tensor, root: Tensor, scores: Tensor, lengths: Tensor, layout: Layout):
        """`words` are their sides, (words, 2N). `rules` is (2N, N), `root` (N,) and `scores` (spans,)."""
        self.rules, self.root, self.words = rules, root, len(words)
        self.inside = words.new_zeros(len(scores), len(root))
        self.sides = words.new_empty(len(words) + len(scores), 2 * len(root))
        self.sides[: len(words)] = words
        scales, sides, by_span = np.zeros(len(self.sides)), self.sides.numpy(), self.sides[len(words) :]
        places, bonuses = np.column_stack(layout.host_spans[1:]), scores.double().numpy()
        self._widths = [slice(*ends) for ends in pairwise(accumulate(layout.sizes, initial=0))]
        self._splits = []
        for width, spans in enumerate(self._widths, 2):
            inside = self.inside[spans]
            splits = _join(inside.numpy(), sides, scales, bonuses[spans], places[spans], layout.chart_rows, width)
            self._splits.append(splits)
            torch.mm(inside, rules.T, out=by_span[spans])
        self._tops = layout.span_row(lengths, torch.zeros_like(lengths), torch.arange(len(lengths)))
        self._totals = self.inside[self._tops] @ root
        self.log_likelihood = self._totals.log() + words.new_tensor(scales[len(words) + self._tops.numpy()])

    def outside(self, weights: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The derivatives of the weighted sum of the log-likelihoods by `inside`, `sides` and `root`."""
        by_inside, by_sides = torch.zeros_like(self.inside), torch.zeros_like(self.sides)
        shares = weights / self._totals
        by_inside[self._tops] = shares[:, None] * self.root
        for spans, splits in zip(self._widths[::-1], self._splits[::-1], strict=True):
            above = by_inside[spans].addmm_(by_sides[self.words :][spans], self.rules)
            _share_out(above.numpy(), by_sides.numpy(), self.sides.numpy(), *splits)
        return by_inside, by_sides, shares @ self.inside[self._tops]


class LogLikelihood(torch.autograd.Function):
    """`Chart.log_likelihood`, whose backward pass is the outside pass."""

    @staticmethod
    def forward(
        ctx: Any, words: Tensor, rules: Tensor, root: Tensor, scores: Tensor, lengths: Tensor, layout: Layout
    ) -> Tensor:
        ctx.chart = Chart(words.detach(), rules.detach(), root.detach(), scores.detach(), lengths, layout)
        return ctx.chart.log_likelihood.clone()

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        chart = ctx.chart
        by_inside, by_sides, by_root = chart.outside(grad)
        by_scores = (by_inside * chart.inside).sum(1) if ctx.needs_input_grad[3] else None
        return by_sides[: chart.words], by_sides[chart.words :].T @ chart.inside, by_root, by_scores, None, None


@_compile
def _join(
    inside: np.ndarray,
    sides: np.ndarray,
    scales: np.ndarray,
    scores: np.ndarray,
    spans: np.ndarray,
    rows: np.ndarray,
    width: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Sum over the splits of the spans of one width, whose starts and sentences are `spans`.

    Returns each split's two rows, (spans, width - 1, 2), and the factor of their product in `inside`.
    """
    n, real = np.uint64(inside.shape[1]), inside.dtype.type
    # Unsigned indices spare the check for negative ones, which would keep the inner loops from being vectorised.
    children, shares = np.empty((len(spans), width - 1, 2), np.uint32), np.empty((len(spans), width - 1), inside.dtype)
    for span in range(len(spans)):
        start, sentence, peak = spans[span, 0], spans[span, 1], -1e300
        for cut in range(width - 1):
            left, right = rows[cut + 1, start, sentence], rows[width - cut - 1, start + cut + 1, sentence]
            children[span, cut, 0], children[span, cut, 1] = left, right
            peak = max(peak, scales[left] + scales[right])
        for cut in range(width - 1):
            left, right = children[span, cut, 0], children[span, cut, 1]
            shares[span, cut] = share = np.exp(real(scales[left] + scales[right] - peak))
            for a in range(n):
                inside[span, a] += share * sides[left, a] * sides[right, n + a]
        mass = real(_TINY)
        for a in range(n):
            mass += inside[span, a]
        for a in range(n):
            inside[span, a] /= mass
        for cut in range(width - 1):
            shares[span, cut] /= mass
        scales[rows[width, start, sentence]] = peak + np.log(mass) + scores[span]
    return children, shares


@_compile
def _share_out(
    by_inside: np.ndarray, by_sides: np.ndarray, sides: np.ndarray, children: np.ndarray, shares: np.ndarray
) -> None:
    """Pass the derivatives of the spans of one width on to their children."""
    n = np.uint64(by_inside.shape[1])
    for span in range(len(shares)):
        for cut in range(shares.shape[1]):
            left, right, share = children[span, cut, 0], children[span, cut, 1], shares[span, cut]
            for a in range(n):
                by_sides[left, a] += share * by_inside[span, a] * sides[right, n + a]
            for a in range(n):
                by_sides[right, n + a] += share * by_inside[span, a] * sides[left, a]
