"""The trees of a batch under the factored PCFG, from its rules."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from vidgram.grammar.factored_chart import Chart, CompiledSplits, LogLikelihood, splits_on
from vidgram.grammar.family import Analysis, Batch, Forest
from vidgram.grammar.layout import Layout, is_lone
from vidgram.grammar.products import Product
from vidgram.neural.loops import Loop


@dataclass(frozen=True)
class FactoredRules:
    """Probabilities. The first N rows of a table of children are for left children, and the others for right ones."""

    root: Tensor
    """(N,)"""
    to_phrases: Tensor
    """(2N, N)"""
    to_tags: Tensor
    """(2N, P)"""


class Leaves(NamedTuple):
    """Words as a chart reads them. Each one's emissions are divided by their largest, whose log is its peak."""

    tags: Tensor
    """(words, P)"""
    sides: Tensor
    """(words, 2N)"""
    peaks: Tensor
    """(words,)"""

    @classmethod
    def of(cls, emissions: Tensor, rules: FactoredRules) -> "Leaves":
        """`emissions` are log probabilities, (words, P)."""
        peaks = emissions.detach().amax(1)
        tags = (emissions - peaks[:, None]).exp()
        return cls(tags, tags @ rules.to_tags.T, peaks)


def plain_inside(words: Tensor, rules: Tensor, root: Tensor, scores: Tensor, lengths: Tensor, layout: Layout) -> Tensor:
    """`Chart.log_likelihood` in torch alone, for second derivatives and for a GPU without Triton.

    `scores` is (spans, 1), or (spans, N) for labelled spans.
    """
    n, count = len(root), len(lengths)
    # By width: (start, sentence, ...), with a row for every sentence. Those beyond a sentence's end are never read.
    sides = [
        words.new_ones(layout.longest, count, 2 * n).index_put((layout.word_position, layout.word_sentence), words)
    ]
    scales, tops = [words.new_zeros(layout.longest, count)], []
    table = layout.unpack(scores)
    for width in range(2, layout.longest + 1):
        starts, cuts = layout.longest - width + 1, range(1, width)
        left = torch.stack([sides[cut - 1][:starts, :, :n] for cut in cuts])
        right = torch.stack([sides[width - cut - 1][cut:, :, n:] for cut in cuts])
        shares = torch.stack([scales[cut - 1][:starts] + scales[width - cut - 1][cut:] for cut in cuts])
        score = table.diagonal(width, 1, 2).permute(2, 0, 1)
        peak, offset = shares.amax(0), score.detach().amax(2)
        inside = ((shares - peak).exp()[..., None] * left * right).sum(0) * (score - offset[..., None]).exp()
        mass = inside.detach().sum(2) + 1e-30
        inside = inside / mass[..., None]
        sides.append(inside @ rules.T)
        scales.append(peak + offset + mass.log())
        tops.append((inside[0] @ root).log() + scales[-1][0])
    return torch.stack(tops).gather(0, lengths[None] - 2)[0]


class FactoredForest(Forest):
    def __init__(self, batch: Batch, rules: FactoredRules, leaves: Leaves) -> None:
        """The `leaves` are packed as `batch.layout` says."""
        self.batch, self.rules, layout = batch, rules, batch.layout
        self._tags, self._words, peaks = leaves
        is_spoken = layout.word_position < batch.lengths[layout.word_sentence]
        self._scale = peaks.new_zeros(len(batch.lengths)).index_add(0, layout.word_sentence, peaks * is_spoken)
        self._scores = peaks.new_zeros(len(layout.width)) if batch.scores is None else layout.pack(batch.scores)
        self._splits = splits_on(peaks.device)
        # Python 3.11's `cached_property` has one lock for all forests, so threads would take turns.
        self._log_likelihood: Tensor | None = None
        self._derivatives: tuple[Tensor, Tensor] | None = None

    @property
    def log_likelihood(self) -> Tensor:
        if self._log_likelihood is None:
            self._log_likelihood = self._inside_pass()
        return self._log_likelihood

    def _inside_pass(self) -> Tensor:
        grammar, batch = (self._words, self.rules.to_phrases, self.rules.root), self.batch
        if self._splits is None:
            return self._scale + plain_inside(*grammar, self._scores[:, None], batch.lengths, batch.layout)
        return self._scale + LogLikelihood.apply(*grammar, self._scores, batch.lengths, batch.layout, self._splits)

    def span_marginals(self) -> Tensor:
        return self.batch.layout.unpack(self._marginals[0].sum(1))

    def labelled_marginals(self, widest: int) -> Tensor:
        return self._marginals[0][: sum(self.batch.layout.sizes[: widest - 1])]

    def labels(self) -> tuple[Tensor, Tensor]:
        layout, (spans, by_words) = self.batch.layout, self._marginals
        tags = Product(self.rules.to_tags)(by_words.detach()) * self._tags
        return layout.unpack(_argmax(spans)), layout.unpack_words(_argmax(tags))

    def viterbi(self) -> list[Analysis]:
        root, to_phrases, to_tags = (
            part.detach().cpu().double().clamp(min=1e-300).log().contiguous().numpy()
            for part in (self.rules.root, self.rules.to_phrases.T, self.rules.to_tags.T)
        )
        emissions, sentences = (
            self._tags.detach().cpu().double().clamp(min=1e-300).log().numpy(),
            self.batch.layout.word_sentence.cpu(),
        )
        scores = self.batch.layout.unpack(self._scores.detach()).cpu().double().numpy()
        return [
            _viterbi(root, to_phrases, to_tags, emissions[sentences.numpy() == b][:length], scores[b])
            for b, length in enumerate(self.batch.lengths.tolist())
        ]

    def is_finite(self) -> bool:
        return all(part.sum().isfinite() for part in (self._words, self.rules.root, self.rules.to_phrases))

    @property
    def _marginals(self) -> tuple[Tensor, Tensor]:
        if self._derivatives is None:
            self._derivatives = self._both_passes()
        return self._derivatives

    def _both_passes(self) -> tuple[Tensor, Tensor]:
        """The marginals of the labelled spans, (spans, N), and the log-likelihood's derivative by the words' sides."""
        words, rules, root, batch = self._words, self.rules.to_phrases, self.rules.root, self.batch
        if (is_learning := words.requires_grad) or is_lone(batch.layout):
            words = words if is_learning else words.detach().requires_grad_()
            probe = self._scores.detach()[:, None].repeat(1, len(root)).requires_grad_()
            with torch.enable_grad():
                total = plain_inside(words, rules, root, probe, batch.lengths, batch.layout).sum()
            spans, by_words = torch.autograd.grad(total, (probe, words), create_graph=is_learning)
            return spans, by_words
        if self._splits is None:
            # On the CPU, since torch's own backward pass takes memory that is cubic in the length.
            on_host = words.cpu(), rules.cpu(), root.cpu(), self._scores.cpu(), batch.lengths.cpu()
            chart = Chart(*on_host, Layout(batch.layout.slots), CompiledSplits)
        else:
            chart = Chart(words, rules, root, self._scores, batch.lengths, batch.layout, self._splits)
        by_inside, by_sides, _ = chart.outside(torch.ones_like(chart.log_likelihood))
        return chart.by_layout(by_inside.mul_(chart.inside)).to(words.device), by_sides[: chart.words].to(words.device)


def _argmax(rows: Tensor) -> Tensor:
    """On a CPU, NumPy's is several times as fast as torch's."""
    return torch.from_numpy(rows.detach().numpy().argmax(1)) if rows.is_cpu else rows.argmax(1)


@Loop
def _viterbi(
    root: np.ndarray, to_phrases: np.ndarray, to_tags: np.ndarray, emissions: np.ndarray, scores: np.ndarray
) -> Analysis:
    """From log probabilities: root (N,), to_phrases (N, 2N), to_tags (P, 2N) and emissions (length, P).

    A tree gains `scores[start, end]` for each of its spans.
    """
    n, length = len(root), len(emissions)
    sides = np.full((length, length + 1, 2 * n), -np.inf)
    children = np.zeros(sides.shape, np.int32)
    inside = np.empty(n)
    for width in range(1, length + 1):
        for start in range(length - width + 1):
            end = start + width
            inside[:] = -np.inf
            for cut in range(start + 1, end):
                for a in range(n):
                    inside[a] = max(inside[a], sides[start, cut, a] + sides[cut, end, n + a])
            inside += scores[start, end]
            below, table = (emissions[start], to_tags) if width == 1 else (inside, to_phrases)
            best, chosen = sides[start, end], children[start, end]
            for child in range(len(below)):
                for side in range(2 * n):
                    if below[child] + table[child, side] > best[side]:
                        best[side], chosen[side] = below[child] + table[child, side], child

    spans, tags = np.empty((length - 1, 3), np.int64), np.empty(length, np.int64)
    spans[0] = 0, length, np.argmax(root + inside)
    found = 1
    for node in range(length - 1):
        start, end, a = spans[node]
        cut = start + 1 + np.argmax(sides[start, start + 1 : end, a] + sides[start + 1 : end, end, n + a])
        for first, last, side in ((start, cut, a), (cut, end, n + a)):
            if last - first == 1:
                tags[first] = children[first, last, side]
            else:
                spans[found] = first, last, np.int64(children[first, last, side])
                found += 1
    return spans, tags
