"""The outside algorithm, for decoding.

It gives what autograd would from `inside`. Autograd keeps every split of every span, which takes memory with the
cube of the length. This gathers the splits again, one width at a time, and so takes it with the square.
"""

import torch
from torch import Tensor

from vidgram.grammar.inside import blocks, inside, weigh_children
from vidgram.grammar.layout import Layout
from vidgram.grammar.rules import Rules


@torch.no_grad()
def marginals(rules: Rules, lengths: Tensor, layout: Layout, focus: Tensor | None = None) -> tuple[Tensor, Tensor]:
    """The probabilities of all labelled spans, (spans, N), and of the preterminals, (words, P).

    `for_x` is the gradient of the log-likelihood at x; times x, it is a marginal.
    """
    chart = inside(rules, lengths, layout, focus)
    spans, words, n = torch.cat(chart.spans), chart.words, rules.root.shape[1]
    parent, sentence, total = rules.factors()
    (parent_nn, parent_np), (parent_pn, parent_pp) = blocks(parent, n)
    (sentence_nn, sentence_np), (sentence_pn, sentence_pp) = blocks(sentence, n)
    parent_nn, sentence_nn = parent_nn.flatten(1), sentence_nn.contiguous()
    owners = layout.sentence.split(layout.sizes)
    edge_rows = torch.stack([layout.last_word, layout.first_word + len(words)], 1).split(layout.sizes)

    for_spans, for_edges = torch.zeros_like(spans), torch.zeros_like(chart.edges)
    whole = layout.span_row(lengths, torch.zeros_like(lengths), torch.arange(len(lengths), device=layout.device))
    root = rules.root.exp()
    for_spans[whole] = (spans[whole] * root).sum(1, keepdim=True).reciprocal() * root
    by_width = for_spans.split(layout.sizes)

    def unscaled(level: int) -> Tensor:
        """(spans, N): the gradient at the sums of one width, which is complete once the wider ones are done."""
        return by_width[level] / chart.peaks[level][:, None] / total.index_select(0, owners[level])

    def for_pairs(for_summed: Tensor, by_parent: Tensor, by_sentence: Tensor, level: int) -> Tensor:
        """(spans, left child, right child)"""
        pairs = (for_summed @ by_parent).view(-1, *by_sentence.shape[1:])
        return pairs if rules.shared else pairs.mul_(by_sentence.index_select(0, owners[level]))

    for inner, children in reversed(list(enumerate(layout.children))):
        count, level = len(children), inner + 1
        weights = weigh_children(chart.scales[children])[0][:, :, None]
        values = spans.index_select(0, children.flatten()).view(count, -1, n).mul_(weights)
        left, beside_word, right = values.split([inner, 2, inner], 1)
        for_summed, rows = unscaled(level), edge_rows[level].flatten()

        for_edges.index_add_(0, rows, (beside_word[..., None] * for_summed[:, None, None]).flatten(0, 1))
        attached = chart.edges.index_select(0, rows).view(count, 2 * n, n)
        for_values = (for_summed[:, None] @ attached.mT).view(count, 2, n)
        if inner:
            pairs = for_pairs(for_summed, parent_nn, sentence_nn, level)
            for_values = torch.cat([(pairs @ right.mT).mT, for_values, left @ pairs], 1)
        narrower = for_spans[: sum(layout.sizes[:level])]
        narrower += torch.zeros_like(narrower).index_add_(0, children.flatten(), for_values.mul_(weights).flatten(0, 1))

    as_last, as_first = for_edges.chunk(2)
    for_words = _detach_words(as_last, parent_np.mT, sentence_np.mT, layout)
    for_words += _detach_words(as_first, parent_pn, sentence_pn, layout)
    first, last = layout.first_word[: layout.sizes[0]], layout.last_word[: layout.sizes[0]]
    pairs = for_pairs(unscaled(0), parent_pp.flatten(1), sentence_pp, 0)
    for_words.index_add_(0, first, (words[last][:, None] @ pairs.mT).squeeze(1))
    for_words.index_add_(0, last, (words[first][:, None] @ pairs).squeeze(1))
    return spans * for_spans, words * for_words


def _detach_words(for_edges: Tensor, parent: Tensor, sentence: Tensor, layout: Layout) -> Tensor:
    """Back through `_attach_words`: from (words, sibling, parent) to (words, P)."""
    by_sibling = for_edges.transpose(0, 1) @ parent.permute(2, 0, 1).contiguous()
    return by_sibling.mul_(sentence.permute(2, 0, 1).contiguous().index_select(1, layout.word_sentence)).sum(0)
