"""The inside and outside passes of the factored PCFG, as matrix products with sums over the splits between them.

A span's inside vector is multiplied once by the left and right rules, which gives its `sides`: for each parent, its
weight as a left child, then as a right one. A split is then an elementwise product (Liu et al. 2023, section 3).
Each vector is kept with a sum of 1, beside its scale: the log of what it was divided by.
"""

import logging
from functools import cache, partial
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor

from vidgram.grammar.layout import Layout
from vidgram.grammar.loops import Loop

if TYPE_CHECKING:
    from vidgram.grammar.factored_kernels import FusedSplits

_compile = partial(Loop, fastmath=True, error_model="numpy")
_TINY = 1e-30

log = logging.getLogger(__name__)


class CompiledSplits:
    """The sums over a chart's splits on a CPU, one width at a time. `spans` are the rows of `inside` of that width."""

    def __init__(self, inside: Tensor, sides: Tensor, scores: Tensor, layout: Layout) -> None:
        self.scales = torch.zeros(len(sides), dtype=torch.float64)
        self._inside, self._sides, self._scales = inside.numpy(), sides.numpy(), self.scales.numpy()
        self._places, self._rows = np.column_stack(layout.host_spans[1:]), layout.chart_rows
        self._scores = scores.double().numpy()
        self._splits: dict[int, tuple[np.ndarray, np.ndarray]] = {}

    def join(self, width: int, spans: slice) -> None:
        """Fill in the inside vectors and the scales of these spans, from the sides of the narrower ones."""
        self._splits[width] = _join(
            self._inside[spans], self._sides, self._scales, self._scores[spans], self._places[spans], self._rows, width
        )

    def share_out(self, width: int, spans: slice, by_inside: Tensor, by_sides: Tensor) -> None:
        """Add the derivatives by these spans' inside vectors to those by their children's sides."""
        _share_out(by_inside.numpy()[spans], by_sides.numpy(), self._sides, *self._splits[width])


Splits = type["CompiledSplits | FusedSplits"]


@cache
def splits_on(device: torch.device) -> Splits | None:
    """What sums over the splits on this device. None for a GPU that cannot run Triton's kernels."""
    if device.type == "cpu":
        return CompiledSplits
    # Triton may be absent, may not support the card, or may find no C compiler. Each raises another class of error.
    try:
        from vidgram.grammar.factored_kernels import FusedSplits

        ones, lengths = torch.ones(2, 2, device=device), torch.tensor([2], device=device)
        chart = Chart(ones, ones[:, :1], ones[0, :1], ones[0, :1], lengths, Layout([2], device), FusedSplits)
        chart.outside(ones[0, :1])
    except Exception as error:
        log.warning("The factored chart runs in plain torch, which is slower, as Triton failed: %s", error)
        return None
    return FusedSplits


class Chart:
    """Its rows are the layout's words and then its spans. No gradient flows through it."""

    def __init__(
        self, words: Tensor, rules: Tensor, root: Tensor, scores: Tensor, lengths: Tensor, layout: Layout, way: Splits
    ) -> None:
        """`words` are their sides, (words, 2N). `rules` is (2N, N), `root` (N,) and `scores` (spans,)."""
        self.rules, self.root, self.words = rules, root, len(words)
        self.inside = words.new_zeros(len(scores), len(root))
        self.sides = words.new_empty(len(words) + len(scores), 2 * len(root))
        self.sides[: len(words)] = words
        self._splits, by_span = way(self.inside, self.sides, scores, layout), self.sides[len(words) :]
        self._widths = list(enumerate((slice(*ends) for ends in pairwise(accumulate(layout.sizes, initial=0))), 2))
        for width, spans in self._widths:
            self._splits.join(width, spans)
            torch.mm(self.inside[spans], rules.T, out=by_span[spans])
        sentences = torch.arange(len(lengths), device=lengths.device)
        self._tops = layout.span_row(lengths, torch.zeros_like(lengths), sentences)
        self._totals = self.inside[self._tops] @ root
        self.log_likelihood = self._totals.log() + self._splits.scales[len(words) :][self._tops].to(words.dtype)

    def outside(self, weights: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The derivatives of the weighted sum of the log-likelihoods by `inside`, `sides` and `root`."""
        by_inside, by_sides = torch.zeros_like(self.inside), torch.zeros_like(self.sides)
        shares, by_span = weights / self._totals, by_sides[self.words :]
        by_inside[self._tops] = shares[:, None] * self.root
        for width, spans in reversed(self._widths):
            by_inside[spans].addmm_(by_span[spans], self.rules)
            self._splits.share_out(width, spans, by_inside, by_sides)
        return by_inside, by_sides, shares @ self.inside[self._tops]


class LogLikelihood(torch.autograd.Function):
    """`Chart.log_likelihood`, whose backward pass is the outside pass. It takes the arguments of `Chart`."""

    @staticmethod
    def forward(ctx: Any, words: Tensor, rules: Tensor, root: Tensor, scores: Tensor, *rest: Any) -> Tensor:
        ctx.chart = Chart(words.detach(), rules.detach(), root.detach(), scores.detach(), *rest)
        return ctx.chart.log_likelihood.clone()

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        chart = ctx.chart
        by_inside, by_sides, by_root = chart.outside(grad)
        by_scores = (by_inside * chart.inside).sum(1) if ctx.needs_input_grad[3] else None
        return by_sides[: chart.words], by_sides[chart.words :].T @ chart.inside, by_root, by_scores, None, None, None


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
