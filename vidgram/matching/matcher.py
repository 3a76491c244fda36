"""The matching loss of a batch (equations 6 and 13), from a span encoder, a video head and a similarity."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import normalize, silu
from torch.utils.checkpoint import checkpoint

from vidgram.base.plugins import build, find_class
from vidgram.grammar.family import Batch, Forest
from vidgram.grammar.layout import Layout
from vidgram.matching.clips import ExpertTransformer, LinearHead
from vidgram.matching.loss import choose_spans, deal_groups, hinges
from vidgram.matching.settings import MatcherSettings
from vidgram.matching.spans import SpanContext, SpanEncoder, Spans
from vidgram.neural.hardware import spare_heap
from vidgram.training.objective import Objective

_KEPT_SPANS, _PIECE_SPANS = 2500, 512
_HEAP_SPANS = 7500
"""Only a batch of more spans sets a run's peak of memory, and so is worth the faults of fresh pages."""


class GatedMixture(nn.Module):
    """Equations 7 and 8."""

    def __init__(self, size: int, experts: int) -> None:
        super().__init__()
        self.gates = nn.Linear(size, experts * size)
        self.mixture = nn.Linear(size, experts)

    def forward(self, spans: Tensor, clips: Tensor, weigh_by: Tensor | None = None) -> Tensor:
        """Unit vectors (spans, size) and (batch, experts, size) to similarities (spans, batch).

        `weigh_by`, (spans, batch), names the span whose mixture weights each pair takes in place of its own.
        """

        def compare(piece: Tensor) -> Tensor:
            gated = normalize(silu(self.gates(piece)).unflatten(1, clips.shape[1:]), dim=2)
            return (gated.transpose(0, 1) @ clips.permute(1, 2, 0)).permute(1, 2, 0)

        cosines = _in_pieces(compare, spans)
        weights = self.mixture(spans).softmax(1)
        weights = weights[:, None] if weigh_by is None else weights.index_select(0, weigh_by.flatten()).view_as(cosines)
        return (weights * cosines).sum(2)


class Matcher(Objective):
    def __init__(self, parts: MatcherSettings, context: SpanContext, widths: Sequence[int]) -> None:
        """`widths` are those of the experts' stored features."""
        super().__init__()
        self.settings, self.similarity = context.matching, parts.similarity
        kind = find_class(parts.span_encoder.declared.code, {}, SpanEncoder)
        self.span = build(kind, parts.span_encoder, context, options=parts.span_encoder.options)
        size = self.span.joint_size
        self.video = (
            LinearHead(widths, size, parts.projection)
            if parts.video_head == "linear"
            else ExpertTransformer(widths, size, self.settings)
        )
        self.gated = GatedMixture(size, self.video.embeddings) if parts.similarity == "gated" else None

    def prepare(
        self, tokens: np.ndarray, lengths: np.ndarray, layout: Layout, padded: bool
    ) -> tuple[np.ndarray | Tensor, ...]:
        """Which of the layout's leading spans are in the loss, the sentences' groups, and the span encoder's input."""
        groups = deal_groups(tokens, lengths, self.settings)
        counted = choose_spans(lengths, groups, layout, self.settings, whole_widths=padded)
        return counted, groups, self.span.prepare(tokens, layout, counted)

    def loss(self, batch: Batch, forest: Forest, *prepared: Tensor) -> Tensor:
        counted, groups, encoded = prepared
        spans = Spans(batch.layout, counted, batch.lengths, groups)
        marginals = forest.labelled_marginals(batch.layout.widest(spans.count))[: spans.count]
        lowered = batch.products == torch.bfloat16
        with torch.autocast(marginals.device.type, torch.bfloat16, lowered, cache_enabled=False):
            return self(marginals=marginals, prepared=encoded, clips=batch.clips, spans=spans)

    def forward(self, *, marginals: Tensor, prepared: Tensor, clips: Sequence[Tensor], spans: Spans) -> Tensor:
        """(batch,): s(v, sentence), from the labelled `marginals` (spans, N). Gradients flow through them."""
        probability = marginals.sum(1)
        labels = self._label_weights(marginals, probability)
        weigh_by = spans.peers[0] if self.gated and self.settings.mixture_weights == "clip" else None
        similarity = self._compare(self.span(prepared, spans), labels, self.video(clips), spans, weigh_by)
        losses = probability * hinges(similarity.to(labels.dtype), spans, self.settings)
        return losses.new_zeros(len(spans.lengths)).index_add(0, spans.layout.sentence[: spans.count], losses)

    def sentence_scores(self, batch: Batch, forest: Forest, videos: Tensor, *prepared: Tensor) -> Tensor:
        """(batch, clips): each sentence against any clips, of which `videos` is the video head's output.

        A score is the sum over the spans that the loss would match, of their similarity times their probability.
        """
        counted, groups, encoded = prepared
        spans = Spans(batch.layout, counted, batch.lengths, groups)
        marginals = forest.labelled_marginals(batch.layout.widest(spans.count))[: spans.count]
        probability = marginals.sum(1)
        labels = self._label_weights(marginals, probability)
        with torch.autocast(labels.device.type, torch.bfloat16, batch.products == torch.bfloat16, cache_enabled=False):
            # Each span weighs the experts itself. The weights of a clip's own sentence would give the answer away.
            similarity = self._compare(self.span(encoded, spans), labels, videos, spans, weigh_by=None)
        weighted = (probability * counted)[:, None] * similarity.to(labels.dtype)
        scores = weighted.new_zeros(len(batch.lengths), len(videos))
        return scores.index_add(0, batch.layout.sentence[: spans.count], weighted)

    def _label_weights(self, marginals: Tensor, probability: Tensor) -> Tensor:
        """(spans, N): p(k | span)."""
        if self.settings.label_weights == "softmax":
            return marginals.softmax(1)
        # The floor only touches spans whose own weight in the loss is below it.
        return marginals / probability.clamp(min=1e-12)[:, None]

    def _compare(self, pooled: Tensor, labels: Tensor, clips: Tensor, spans: Spans, weigh_by: Tensor | None) -> Tensor:
        """(spans, clips): every span against every clip. `weigh_by` is that of `GatedMixture`."""
        if self.similarity == "dot" and self.span.heads_are_linear:
            return self._pull_back(pooled, labels, clips.mean(1))
        vectors = _in_pieces(self._mix_labels, pooled, labels, spans.layout.width[: spans.count])
        if self.similarity == "dot":
            return vectors @ clips.mean(1).T
        if self.gated:
            return self.gated(normalize(vectors, dim=1), normalize(clips, dim=2), weigh_by)
        return normalize(vectors, dim=1) @ normalize(clips.mean(1), dim=1).T

    def _mix_labels(self, pooled: Tensor, labels: Tensor, widths: Tensor) -> Tensor:
        return (labels[:, None] @ self.span.label_vectors(pooled, widths))[:, 0]

    def _pull_back(self, pooled: Tensor, labels: Tensor, clips: Tensor) -> Tensor:
        """(W_k t) . v = t . (W_k' v): a few clips go through the heads, in place of many spans."""
        heads, count = self.span.heads, labels.shape[1]
        # Reading the heads is this product's whole cost, so a copy of them in a lower precision would not pay.
        with torch.autocast(clips.device.type, enabled=False):
            clips = clips.to(labels.dtype)
            pulled = clips.expand(count, -1, -1) @ heads.weight.unflatten(0, (count, -1))
            offsets = heads.bias.view(count, -1) @ clips.T
        by_label = (pooled @ pulled.flatten(0, 1).T).unflatten(1, (count, -1)) + offsets
        return (labels[:, :, None] * by_label).sum(1)


def _in_pieces(function: Callable[..., Tensor], *by_span: Tensor) -> Tensor:
    """`function` of each span. A batch of long sentences is cut up and worked out twice, which saves gigabytes."""
    if len(by_span[0]) <= _KEPT_SPANS:
        return function(*by_span)
    # Small tensors split the holes that a piece leaves, so the next would take new room: a gigabyte over a batch.
    if len(by_span[0]) > _HEAP_SPANS:
        spare_heap()
    pieces = zip(*(tensor.split(_PIECE_SPANS) for tensor in by_span), strict=True)
    return torch.cat([checkpoint(function, *piece, use_reentrant=False, preserve_rng_state=False) for piece in pieces])
