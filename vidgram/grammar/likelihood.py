"""The compound PCFG's log-likelihood for training on a CPU: the sums of `inside.py`, with compiled loops.

The outside pass is written out, so there is no second derivative. `for_x` is the gradient at x.
"""

from itertools import accumulate, pairwise
from typing import Any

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
    values, scales = _Chart.apply(layout, whole, _padded(words), edges.contiguous(), total.contiguous(), boosts, *alike)
    return (values * rules.root.exp()).sum(1).log() + scales + word_scales


def _padded(table: Tensor, axis: int = -1) -> Tensor:
    shape = list(table.shape)
    shape[axis] = -shape[axis] % _LANES
    return torch.cat([table, table.new_zeros(shape)], axis)


class _Chart(torch.autograd.Function):
    """Gives the scaled inside probabilities of the spans `whole`, (batch, N), and their scales, (batch,).

    A width's spans take a few loops of `splits.py` and one product with the parents' part of the rules.
    """

    @staticmethod
    def forward(ctx: Any, layout: Layout, whole: Tensor, *inputs: Tensor) -> tuple[Tensor, Tensor]:
        words, edges, total, boosts, *alike = (tensor.detach().numpy() for tensor in inputs)
        n, real = total.shape[1], words.dtype
        spans, divisors = np.zeros((len(boosts), edges.shape[2]), real), np.ones((len(boosts), edges.shape[2]), real)
        scales, places = boosts.astype(np.float64), np.column_stack(layout.host_spans[1:])
        ctx.widths = []
        for width, ends in enumerate(pairwise(accumulate(layout.sizes, initial=0)), 2):
            rows = slice(*ends)
            values, parent, sentence = (words, *alike[:2]) if width == 2 else (spans, *alike[2:])
            found = splits.weigh(width, places[rows], layout.chart_rows, len(words), scales)
            pairs = splits.pair_up(*found, places[rows], values, sentence)
            if width != 3:
                spans[rows] = _product(parent, pairs.T).T
            if width > 2:
                splits.add_edges(*found, spans[rows], spans, edges)
            splits.rescale(places[rows], total, spans[rows], divisors[rows], scales[rows])
            ctx.widths.append((rows, found, pairs))
        ctx.save_for_backward(whole, *inputs)
        ctx.chart = spans, divisors, places
        top_scales = torch.from_numpy(scales[whole.numpy()].astype(real))
        ctx.mark_non_differentiable(top_scales)
        return torch.from_numpy(spans)[whole, :n], top_scales

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, grad: Tensor, _: Tensor) -> tuple[Tensor | None, ...]:
        whole, words, edges, total, _, *alike = (tensor.detach().numpy() for tensor in ctx.saved_tensors)
        (spans, divisors, places), n = ctx.chart, total.shape[1]
        for_spans, for_words, for_edges, for_total, *for_alike = map(
            np.zeros_like, (spans, words, edges, total, *alike)
        )
        for_spans[whole, :n] = grad.numpy()
        for rows, found, pairs in reversed(ctx.widths):
            for_summed = for_spans[rows] / divisors[rows]
            if rows.start:
                splits.share_edges(*found, for_summed, spans, for_spans, edges, for_edges)
            values, parent, sentence = (spans, *alike[2:]) if rows.start else (words, *alike[:2])
            for_values, for_parent, counts = (for_spans, *for_alike[2:]) if rows.start else (for_words, *for_alike[:2])
            torch.from_numpy(for_parent).addmm_(torch.from_numpy(for_summed).T, torch.from_numpy(pairs))
            for_pairs = _product(for_summed, parent)
            splits.share_pairs(*found, places[rows], pairs, for_pairs, values, for_values, sentence, counts)
        # An expected count is the gradient at a logarithm.
        for sentence, counts in zip(alike[1::2], for_alike[1::2], strict=True):
            counts /= sentence.clip(min=np.finfo(sentence.dtype).tiny)
        labelled = torch.from_numpy(for_spans * spans)[:, :n]
        torch.from_numpy(for_total).index_add_(0, torch.from_numpy(places[:, 1]), labelled)
        gradients = for_words, for_edges, -for_total / total, labelled.sum(1), *for_alike
        return None, None, *map(torch.as_tensor, gradients)


def _product(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """By torch, since NumPy's threads would compete with its own."""
    return (torch.from_numpy(left) @ torch.from_numpy(right)).numpy()
