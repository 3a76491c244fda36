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
from vidgram.grammar.products import Product
from vidgram.neural.loops import Loop

if TYPE_CHECKING:
    from vidgram.grammar.factored_kernels import FusedSplits

_compile = partial(Loop, fastmath=True, error_model="numpy")
_TINY = 1e-30
_NO_TREE = -1e30
"""The scale of a span whose every split has been pruned."""
PRUNED = -50.0
"""The score that marks a span as in no tree. A CPU's chart leaves it out, so each sentence must keep a whole tree."""

log = logging.getLogger(__name__)


class CompiledSplits:
    """The sums over a chart's splits on a CPU, one width at a time. `spans` are the rows of `inside` of that width.

    Attributes:
        kept: the layout's rows of the spans that the chart holds, which are those whose score is not `PRUNED`.
        sizes: how many of them have each width from 2.
    """

    def __init__(self, scores: Tensor, layout: Layout) -> None:
        kept = np.flatnonzero(scores.numpy() != PRUNED)
        widths, starts, sentences = (column[kept] for column in layout.host_spans)
        self.kept: Tensor | slice = torch.from_numpy(kept) if len(kept) < len(scores) else slice(None)
        self.sizes: list[int] = np.bincount(widths, minlength=layout.longest + 1)[2:].tolist()
        words = len(layout.word_position)
        # By sentence first, so that the rows of a span's children lie close together.
        self._rows = np.full((len(layout.slots), layout.longest + 1, layout.longest + 1), -1, np.int32)
        self._rows[layout.word_sentence.numpy(), 1, layout.word_position.numpy()] = np.arange(words)
        self._rows[sentences, widths, starts] = np.arange(words, words + len(kept))
        self._places, self._scores = np.column_stack([starts, sentences]), scores.numpy()[kept].astype(float)
        self._scales = np.zeros(words + len(kept))
        self.scales = torch.from_numpy(self._scales)
        self._splits: dict[int, tuple[np.ndarray, np.ndarray]] = {}

    def attach(self, inside: Tensor, sides: Tensor) -> None:
        """Take the chart's arrays, which have a row for each span that is kept."""
        self._inside, self._sides = inside.numpy(), sides.numpy()

    def tops(self, lengths: Tensor) -> Tensor:
        """The row of `inside` of the span of each whole sentence."""
        rows = self._rows[np.arange(len(lengths)), lengths.numpy(), 0] - (len(self._sides) - len(self._inside))
        return torch.from_numpy(rows).long()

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
        self._splits = way(scores, layout)
        self.kept, self.spans = self._splits.kept, len(scores)
        self.inside = words.new_empty(sum(self._splits.sizes), len(root))
        self.sides = words.new_empty(len(words) + len(self.inside), 2 * len(root))
        self.sides[: len(words)] = words
        self._splits.attach(self.inside, self.sides)
        ends = pairwise(accumulate(self._splits.sizes, initial=0))
        self._widths = [(width, slice(first, last)) for width, (first, last) in enumerate(ends, 2) if last > first]
        by_span, to_sides = self.sides[len(words) :], Product(rules.T)
        for width, spans in self._widths:
            self._splits.join(width, spans)
            to_sides(self.inside[spans], out=by_span[spans])
        self._tops = self._splits.tops(lengths)
        self._totals = self.inside[self._tops] @ root
        self.log_likelihood = self._totals.log() + self._splits.scales[len(words) :][self._tops].to(words.dtype)

    def by_layout(self, values: Tensor) -> Tensor:
        """From a row for each span of the chart to one for each span of the layout, with zeros for those left out."""
        if isinstance(self.kept, slice):
            return values
        return values.new_zeros(self.spans, *values.shape[1:]).index_copy_(0, self.kept, values)

    def outside(self, weights: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The derivatives of the weighted sum of the log-likelihoods by `inside`, `sides` and `root`."""
        by_inside, by_sides = torch.zeros_like(self.inside), torch.zeros_like(self.sides)
        shares, by_span, from_sides = weights / self._totals, by_sides[self.words :], Product(self.rules)
        by_inside[self._tops] = shares[:, None] * self.root
        for width, spans in reversed(self._widths):
            from_sides(by_span[spans], out=by_inside[spans], add=True)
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
        by_scores = chart.by_layout((by_inside * chart.inside).sum(1)) if ctx.needs_input_grad[3] else None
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

    Returns a row for each split, of its span and its two children, and the factor of their product in `inside`.
    """
    n, real = np.uint64(inside.shape[1]), inside.dtype.type
    # Unsigned indices spare the check for negative ones, which would keep the inner loops from being vectorised.
    splits = np.empty((len(spans) * (width - 1), 3), np.uint32)
    shares, last = np.empty(len(splits), inside.dtype), 0
    for span in range(len(spans)):
        start, own, first, peak = spans[span, 0], rows[spans[span, 1]], last, _NO_TREE
        for cut in range(1, width):
            left, right = own[cut, start], own[width - cut, start + cut]
            if left >= 0 and right >= 0:
                splits[last, 0], splits[last, 1], splits[last, 2] = span, left, right
                peak = max(peak, scales[left] + scales[right])
                last += 1
        for a in range(n):
            inside[span, a] = 0
        for split in range(first, last):
            as_left, as_right = splits[split, 1], splits[split, 2]
            shares[split] = share = np.exp(real(scales[as_left] + scales[as_right] - peak))
            for a in range(n):
                inside[span, a] += share * sides[as_left, a] * sides[as_right, n + a]
        mass = real(_TINY)
        for a in range(n):
            mass += inside[span, a]
        inverse = real(1) / mass
        for a in range(n):
            inside[span, a] *= inverse
        for split in range(first, last):
            shares[split] *= inverse
        scales[own[width, start]] = peak + np.log(mass) + scores[span]
    return splits[:last], shares[:last]


@_compile
def _share_out(
    by_inside: np.ndarray, by_sides: np.ndarray, sides: np.ndarray, splits: np.ndarray, shares: np.ndarray
) -> None:
    """Pass the derivatives of the spans of one width on to their children."""
    n = np.uint64(by_inside.shape[1])
    for split in range(len(shares)):
        span, left, right, share = splits[split, 0], splits[split, 1], splits[split, 2], shares[split]
        for a in range(n):
            by_sides[left, a] += share * by_inside[span, a] * sides[right, n + a]
        for a in range(n):
            by_sides[right, n + a] += share * by_inside[span, a] * sides[left, a]
