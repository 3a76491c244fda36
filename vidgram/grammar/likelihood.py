"""The compound PCFG's log-likelihood for training on a CPU: the sums of `inside.py`, with compiled loops.

The outside pass is written out, so there is no second derivative. `for_x` is the gradient at x.
"""

from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from vidgram.grammar import splits
from vidgram.grammar.inside import blocks, edge_rules, scaled_words
from vidgram.grammar.layout import Layout
from vidgram.grammar.rules import Rules

_LANES = 8
"""A loop over a multiple of this many numbers needs no scalar tail, which for 30 takes a third of its time."""


def log_likelihood(rules: Rules, lengths: Tensor, layout: Layout, focus: Tensor | None = None) -> Tensor:
    """(batch,): `Chart.log_likelihood`, from the arguments of `inside`."""
    parent, sentence, total = rules.factors()
    parent = _padded(parent, 0)
    parents, sentences = (blocks(table, rules.root.shape[1]) for table in (parent, sentence))
    words, word_scales = scaled_words(rules, lengths, layout)
    edges = edge_rules(words, parents, None if rules.shared else sentences, layout)
    # The blocks for two preterminals, and then those for two nonterminals.
    alike = (_padded(table[kind][kind]).flatten(1) for kind in (1, 0) for table in (parents, sentences))
    boosts = words.new_zeros(len(layout.sentence)) if focus is None else focus
    whole = layout.span_row(lengths, torch.zeros_like(lengths), torch.arange(len(lengths)))
    values, scales = _Chart.apply(layout, whole, edges.contiguous(), total.contiguous(), boosts, _padded(words), *alike)
    return (values * rules.root.exp()).sum(1).log() + scales + word_scales


def _padded(table: Tensor, axis: int = -1) -> Tensor:
    shape = list(table.shape)
    shape[axis] = -shape[axis] % _LANES
    return torch.cat([table, table.new_zeros(shape)], axis)


class _Paired(NamedTuple):
    """What the paired splits of one kind read, or the gradients at it."""

    children: np.ndarray
    """(words, P) or (spans, N)"""
    parent: np.ndarray
    """(N, left child x right child): the parents' part of the rules."""
    sentence: np.ndarray
    """(batch, left child x right child): the sentences' part."""


class _Chart(torch.autograd.Function):
    """Gives the scaled inside probabilities of the spans `whole`, (batch, N), and their scales, (batch,).

    A width's spans take a few loops of `splits.py` and one product with the parents' part of the rules.
    Spans of three words have no paired split.
    """

    @staticmethod
    def forward(ctx: Any, layout: Layout, whole: Tensor, *inputs: Tensor) -> tuple[Tensor, Tensor]:
        edges, total, boosts, words, parent_pp, sentence_pp, parent_nn, sentence_nn = map(_array, inputs)
        spans = np.zeros((len(boosts), edges.shape[2]), words.dtype)
        divisors, scales = np.ones_like(spans), boosts.astype(np.float64)
        of_words, of_spans = _Paired(words, parent_pp, sentence_pp), _Paired(spans, parent_nn, sentence_nn)
        kept = [spans, divisors]
        for width, rows, places in _widths(layout):
            children, parent, sentence = of_words if width == 2 else of_spans
            found = splits.weigh(width, places, layout.chart_rows, len(words), scales)
            pairs = splits.pair_up(*found, places, children, sentence)
            if width != 3:
                spans[rows] = _product(parent, pairs.T).T
            if width != 2:
                splits.add_edges(*found, spans[rows], spans, edges)
            splits.rescale(places, total, spans[rows], divisors[rows], scales[rows])
            if any(ctx.needs_input_grad):
                kept += *found, pairs
        ctx.save_for_backward(whole, *inputs, *map(torch.from_numpy, kept))
        ctx.layout = layout
        top_scales = torch.from_numpy(scales[whole.numpy()].astype(words.dtype))
        ctx.mark_non_differentiable(top_scales)
        return torch.from_numpy(spans)[whole, : total.shape[1]], top_scales

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, grad: Tensor, _: Tensor) -> tuple[Tensor | None, ...]:
        whole, edges, total, _boosts, *saved = map(_array, ctx.saved_tensors)
        words, parent_pp, sentence_pp, parent_nn, sentence_nn, spans, divisors, *kept = saved
        of_words, of_spans = _Paired(words, parent_pp, sentence_pp), _Paired(spans, parent_nn, sentence_nn)
        for_words, for_spans = (_Paired(*map(np.zeros_like, paired)) for paired in (of_words, of_spans))
        for_values, for_edges, n = for_spans.children, np.zeros_like(edges), total.shape[1]
        for_values[whole, :n] = grad.numpy()
        for width, rows, places in reversed(_widths(ctx.layout)):
            pairs, weights, children = kept.pop(), kept.pop(), kept.pop()
            for_summed = for_values[rows] / divisors[rows]
            if width != 2:
                splits.share_edges(children, weights, for_summed, spans, for_values, edges, for_edges)
            if width != 3:
                read, back = (of_words, for_words) if width == 2 else (of_spans, for_spans)
                torch.from_numpy(back.parent).addmm_(torch.from_numpy(for_summed).T, torch.from_numpy(pairs))
                for_pairs = _product(for_summed, read.parent)
                tables = read.children, back.children, read.sentence, back.sentence
                splits.share_pairs(children, weights, places, pairs, for_pairs, *tables)
        # So far these are expected counts, which are the gradients at the logarithms.
        for read, back in ((of_words, for_words), (of_spans, for_spans)):
            back.sentence[:] /= read.sentence.clip(min=np.finfo(total.dtype).tiny)
        counts = torch.from_numpy(for_values * spans)[:, :n]
        for_total = -counts.new_zeros(total.shape).index_add_(0, ctx.layout.sentence, counts).numpy() / total
        gradients = for_edges, for_total, counts.sum(1), *for_words, for_spans.parent, for_spans.sentence
        return None, None, *map(torch.as_tensor, gradients)


def _widths(layout: Layout) -> list[tuple[int, slice, np.ndarray]]:
    """Each width, its rows among the spans, and their starts and sentences."""
    places = np.column_stack(layout.host_spans[1:])
    ends = pairwise(accumulate(layout.sizes, initial=0))
    return [(width, slice(first, end), places[first:end]) for width, (first, end) in enumerate(ends, 2)]


def _array(tensor: Tensor) -> np.ndarray:
    return tensor.detach().numpy()


def _product(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """By torch, since NumPy's threads would compete with its own."""
    return (torch.from_numpy(left) @ torch.from_numpy(right)).numpy()
