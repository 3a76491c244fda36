"""The inside algorithm as matrix products over scaled probabilities. `benchmarks/plain_grammar.py` is its reference.

A span keeps its inside probabilities divided by their maximum, beside the logarithm of that maximum. The
scales are constants to autograd: they cancel in the result, so every derivative is exact, the second too.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from vidgram.grammar.layout import Layout
from vidgram.grammar.rules import Rules

Blocks = list[tuple[Tensor, ...]]


@dataclass(frozen=True)
class Chart:
    log_likelihood: Tensor
    """(batch,): log p(sentence | z), summed over all trees."""
    words: Tensor
    """(words, P): scaled emission probabilities."""
    spans: list[Tensor]
    """For each width from 2, (spans, N): scaled inside probabilities."""
    peaks: list[Tensor]
    """For each width from 2, (spans,): the maximum that each span's row was divided by."""
    scales: Tensor
    """(spans,): the logarithm of the factor that undoes all of a span's scaling."""
    edges: Tensor
    """(2 x words, sibling, parent): the rules with each word as the last child, and then as the first."""

    def span_marginals(self, widest: int) -> Tensor:
        """(spans, N): p(the span is a constituent with that label), for spans of up to `widest` words.

        A value times the log-likelihood's gradient at it is a marginal. This one can be differentiated again.
        """
        spans = self.spans[: widest - 1]
        return torch.cat(spans) * torch.cat(torch.autograd.grad(self.log_likelihood.sum(), spans, create_graph=True))


def inside(rules: Rules, lengths: Tensor, layout: Layout, focus: Tensor | None = None) -> Chart:
    """Fill the chart of sentences whose `lengths`, (batch,), are at least 2 and fit their slots.

    Preterminals cover single words and nonterminals longer spans, so a split needs only one of the four
    blocks of the rule table. `focus`, (spans,), is added to the log score of each tree that has the span.
    """
    n = rules.root.shape[1]
    parent, sentence, total = rules.factors()
    words, word_scales = scaled_words(rules, lengths, layout)

    parents, sentences = blocks(parent, n), blocks(sentence, n)
    (parent_nn, _), (_, parent_pp) = parents
    (sentence_nn, _), (_, sentence_pp) = sentences
    edges = edge_rules(words, parents, None if rules.shared else sentences, layout)
    edge_rows = torch.stack([layout.last_word, layout.first_word + len(words)], 1).split(layout.sizes)
    parent_nn, sentence_nn = parent_nn.flatten(1).T, sentence_nn.flatten(1)
    owners = layout.sentence.split(layout.sizes)
    totals = total.index_select(0, layout.sentence).split(layout.sizes)
    boosts = (words.new_zeros(len(layout.sentence)) if focus is None else focus).split(layout.sizes)

    def by_sentence(pairs: Tensor, factors: Tensor, level: int) -> Tensor:
        return pairs if rules.shared else pairs * factors.index_select(0, owners[level])

    first, last = (words.index_select(0, row[: layout.sizes[0]]) for row in (layout.first_word, layout.last_word))
    pairs = by_sentence(first[:, :, None] * last[:, None, :], sentence_pp, 0)
    value, peak = _rescale(pairs.flatten(1) @ parent_pp.flatten(1).T, totals[0])
    # Autograd needs new tensors for each width. They break up the heap, which for 300 words wastes 300 MB.
    spans = _Rows(value, layout.sizes, in_place=not torch.is_grad_enabled())
    peaks, scales = (_Rows(part, layout.sizes, in_place=True) for part in (peak, peak.log() + boosts[0]))

    # A span of inner + 3 words has two edge splits, which cut off one word, and `inner` splits between those.
    for inner, children in enumerate(layout.children):
        count, level = len(children), inner + 1
        weights, scale = weigh_children(scales.joined[children])
        values = spans.joined.index_select(0, children.flatten()).view(count, -1, n) * weights[:, :, None]
        left, beside_word, right = values.split([inner, 2, inner], 1)

        # An edge split's word is part of its rules already, so only the sibling is left to sum over.
        attached = edges.index_select(0, edge_rows[level].flatten()).view(count, 2 * n, n)
        summed = (beside_word.reshape(count, 1, 2 * n) @ attached).squeeze(1)
        if inner:
            # All inner splits meet the same rules, so their pairs of children are summed first.
            pairs = by_sentence((left.mT @ right).flatten(1), sentence_nn, level)
            summed = summed.addmm(pairs, parent_nn)
        value, peak = _rescale(summed, totals[level])
        spans.append(value)
        peaks.append(peak)
        scales.append(scale + peak.log() + boosts[level])

    batch = torch.arange(len(lengths), device=lengths.device)
    whole = layout.span_row(lengths, torch.zeros_like(lengths), batch)
    probability = (spans.joined.index_select(0, whole) * rules.root.exp()).sum(1)
    log_likelihood = probability.log() + scales.joined[whole] + word_scales
    return Chart(log_likelihood, words, spans.parts, peaks.parts, scales.joined, edges)


class _Rows:
    """A row for each span, added a width at a time: `parts` by width, and `joined` up to the latest one."""

    def __init__(self, first: Tensor, sizes: list[int], *, in_place: bool) -> None:
        self.parts, self.joined, self._widths = [first], first, 1
        self._room = first.new_empty(sum(sizes), *first.shape[1:]) if in_place else None
        if self._room is not None:
            self.parts = list(self._room.split(sizes))
            self.parts[0].copy_(first)

    def append(self, part: Tensor) -> None:
        if self._room is None:
            self.parts.append(part)
            self.joined = torch.cat([self.joined, part])
        else:
            self.parts[self._widths].copy_(part)
            self.joined = self._room[: len(self.joined) + len(part)]
        self._widths += 1


def weigh_children(scales: Tensor) -> tuple[Tensor, Tensor]:
    """Bring all splits of a span to one scale, that of its largest split.

    Args:
        scales: (spans, children), in the columns of `Layout.children`. It is overwritten.

    Returns:
        A factor for each child, (spans, children), and the common scale, (spans,).
    """
    inner = scales.shape[1] // 2 - 1
    # The columns up to the right children have one child of each split, which carries the whole split's factor.
    splits, right_children = scales[:, : inner + 2], scales[:, inner + 2 :]
    # An inner split has two scaled children. An edge split has one, and a word, whose scale is added last.
    splits[:, :inner] += right_children
    right_children.zero_()
    largest = splits.amax(1)
    splits -= largest[:, None]
    return scales.exp_(), largest


def blocks(table: Tensor, n: int) -> Blocks:
    """(any, S, S) cut by whether the left and the right child are nonterminals."""
    sizes = [n, table.shape[1] - n]
    return [half.split(sizes, 2) for half in table.split(sizes, 1)]


def scaled_words(rules: Rules, lengths: Tensor, layout: Layout) -> tuple[Tensor, Tensor]:
    """Each word's emission probabilities over their maximum, (words, P), and each sentence's log of those, (batch,)."""
    top = rules.emissions.detach().amax(2)
    words = (rules.emissions - top[:, :, None]).exp()[layout.word_sentence, layout.word_position]
    said = torch.arange(top.shape[1], device=lengths.device) < lengths[:, None]
    return words, (top * said).sum(1)


def edge_rules(words: Tensor, parent: Blocks, sentence: Blocks | None, layout: Layout) -> Tensor:
    """`Chart.edges`. Without `sentence`, all sentences have the same rules."""
    as_last = _attach_words(words, parent[0][1].mT, sentence[0][1].mT if sentence else None, layout)
    as_first = _attach_words(words, parent[1][0], sentence[1][0] if sentence else None, layout)
    return torch.cat([as_last, as_first])


def _attach_words(words: Tensor, parent: Tensor, sentence: Tensor | None, layout: Layout) -> Tensor:
    """Sum each word's preterminal out of the rules, once for all the spans that it borders.

    From `parent` (N, P, N) and `sentence` (batch, P, N), whose last axis is the word's sibling, to
    (words, sibling, parent).
    """
    if sentence is None:
        return (words @ parent.permute(1, 2, 0).flatten(1)).view(len(words), -1, len(parent))
    weighted = sentence.permute(2, 0, 1).contiguous().index_select(1, layout.word_sentence) * words
    return (weighted @ parent.permute(2, 1, 0).contiguous()).transpose(0, 1)


def _rescale(summed: Tensor, total: Tensor) -> tuple[Tensor, Tensor]:
    """Normalise the rules, then split each span's values into a row with maximum 1 and that maximum."""
    value = summed / total
    # A span that the grammar all but forbids underflows to zeros, and must stay zeros.
    peak = value.detach().amax(1).clamp(min=torch.finfo(value.dtype).tiny)
    return value / peak[:, None], peak
