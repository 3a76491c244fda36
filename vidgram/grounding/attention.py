"""CoMMA's attention (Tan et al. 2021), its full-attention baseline, and the contrastive loss."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

from vidgram.grounding.mixtures import Mixture, product
from vidgram.grounding.settings import AttentionSettings


class Tokens(NamedTuple):
    """The regions of clips or the words of sentences, on the two leading axes of `mixtures`."""

    vectors: Tensor
    """(clips, sentences, tokens, D)"""
    mask: Tensor | None = None
    """(clips, sentences, tokens): which are not padding. None if all are."""

    @classmethod
    def along(cls, axis: int, vectors: Tensor, mask: Tensor | None = None) -> "Tokens":
        """From (items, tokens, D). Regions along axis 0 and words along axis 1 make all pairs; on one axis, twins."""
        return cls(vectors.unsqueeze(1 - axis), None if mask is None else mask.unsqueeze(1 - axis))

    def real(self) -> Tensor:
        return self.vectors.new_ones(self.vectors.shape[:3], dtype=torch.bool) if self.mask is None else self.mask

    def mean(self) -> Tensor:
        """(clips, sentences, 1, tokens): the weights that average the real tokens."""
        real = self.real().to(self.vectors.dtype)
        return (real / real.sum(2, keepdim=True))[:, :, None]


class Attended(NamedTuple):
    scores: Tensor
    """(clips, sentences)"""
    attention: list[list[Tensor]]
    """For each layer, the weights that the regions and then the words give: (clips, sentences, queries, keys)."""


def softmax(logits: Tensor, mask: Tensor | None) -> Tensor:
    """Over the last axis, on which `mask` marks the real keys."""
    return (logits if mask is None else logits.masked_fill(~mask[:, :, None], -math.inf)).softmax(3)


def _project(block: nn.MultiheadAttention, stream: Mixture) -> tuple[Mixture, Mixture, Mixture]:
    """Scaled queries, keys, and values that have already passed through the output layer."""
    query, key, value = zip(block.in_proj_weight.chunk(3), block.in_proj_bias.chunk(3), strict=True)
    scale = block.embed_dim**-0.5
    values = stream.linear(*value).linear(block.out_proj.weight, block.out_proj.bias)
    return stream.linear(query[0] * scale, query[1] * scale), stream.linear(*key), values


class Comma(nn.Module):
    """Cross-attention, which has no parameters and swaps the two streams' content, and self-attention within each."""

    def __init__(self, settings: AttentionSettings) -> None:
        super().__init__()
        self.settings = settings
        # torch's blocks only hold the weights. Their own forward would project each pair.
        self.blocks = nn.ModuleDict(
            {
                f"{number}-{stream}": nn.MultiheadAttention(settings.size, 1)
                for number, kind in enumerate(settings.layers)
                for stream in ("regions", "words")
                if kind == "self"
            }
        )

    def forward(self, regions: Tokens, words: Tokens, scaled: bool = True) -> Attended:
        """A score is the mean region's dot product with the mean word. `scaled` divides cross logits by sqrt(D)."""
        sides, history = (regions, words), []
        streams = [Mixture.of(side.vectors) for side in sides]
        for number, kind in enumerate(self.settings.layers):
            if kind == "cross":
                logits = streams[0].dot(streams[1]) * (self.settings.size**-0.5 if scaled else 1.0)
                attention, values = [softmax(logits, words.mask), softmax(logits.mT, regions.mask)], streams[::-1]
            else:
                attention, values = [], []
                for name, side, stream in zip(("regions", "words"), sides, streams, strict=True):
                    queries, keys, projected = _project(self.get_submodule(f"blocks.{number}-{name}"), stream)  # type: ignore[arg-type]
                    attention.append(softmax(queries.dot(keys), side.mask))
                    values.append(projected)
            history.append(attention)
            if number == len(self.settings.layers) - 1:
                # Pooling first leaves one row of the last layer to compute.
                streams = [stream.averaged(side.mean()) for stream, side in zip(streams, sides, strict=True)]
                attention = [product(side.mean(), weights) for weights, side in zip(attention, sides, strict=True)]
            outputs = [value.averaged(weights) for value, weights in zip(values, attention, strict=True)]
            has_residual = kind == "self" or (number > 0 and self.settings.cross_residual)
            streams = [old + new if has_residual else new for old, new in zip(streams, outputs, strict=True)]
        return Attended((streams[0].vectors() * streams[1].vectors()).sum((2, 3)), history)

    def rollout(self, regions: Tokens, words: Tokens, scaled: bool) -> Tensor:
        """(clips, sentences, regions), summing to 1: the mean row of A2v Bt A1t, or its like for other layers.

        It follows the video's content back from the output, through attention and never through a residual.
        """
        history = self(regions, words, scaled).attention
        side = self.settings.layers.count("cross") % 2
        flow = (regions, words)[side].mean()
        for kind, attention in zip(self.settings.layers[::-1], history[::-1], strict=True):
            flow = product(flow, attention[side])
            side ^= kind == "cross"
        return flow[:, :, 0]


class FullAttention(nn.Module):
    """Self-attention over a learned sentinel, the words and the regions together. The sentinel gives the score."""

    def __init__(self, settings: AttentionSettings) -> None:
        super().__init__()
        self.sentinel = nn.Parameter(0.02 * torch.randn(settings.size))
        self.blocks = nn.ModuleList(nn.MultiheadAttention(settings.size, 1) for _ in settings.layers)
        self.head = nn.Linear(settings.size, 1, bias=False)

    def forward(self, regions: Tokens, words: Tokens) -> Attended:
        """Keys are in the order sentinel, words, regions. In the last layer only the sentinel asks."""
        sentinel = self.sentinel.to(words.vectors.dtype).expand_as(words.vectors[:, :, :1])
        text = torch.cat([sentinel, words.vectors], 2)
        mask = _join([nn.functional.pad(words.real(), (1, 0), value=True), regions.real()], 2)
        sizes = [text.shape[2], regions.vectors.shape[2]]
        first = torch.eye(1, sizes[0], dtype=text.dtype, device=text.device)[None, None]
        streams, history = [Mixture.of(text), Mixture.of(regions.vectors)], []
        for block in self.blocks:
            queries, keys, values = zip(*(_project(block, stream) for stream in streams), strict=True)  # type: ignore[arg-type]
            if block is self.blocks[-1]:
                streams, queries = [streams[0].averaged(first)], (queries[0].averaged(first),)
            history.append([softmax(_join([query.dot(key) for key in keys], 3), mask) for query in queries])
            for index, weights in enumerate(history[-1]):
                for value, part in zip(values, weights.split(sizes, 3), strict=True):
                    streams[index] = streams[index] + value.averaged(part)
        return Attended((streams[0].vectors() * self.head.weight).sum((2, 3)), history)

    def rollout(self, regions: Tokens, words: Tokens, scaled: bool) -> Tensor:
        """The sentinel's attention to the regions, rolled out with half of each layer's weight on its residual."""
        *earlier, (flow,) = self(regions, words).attention
        flow = flow + torch.eye(1, flow.shape[3], device=flow.device)
        for attention in reversed(earlier):
            flow = flow + product(flow, torch.cat(attention, 2))
        return nn.functional.normalize(flow[:, :, 0, -regions.vectors.shape[2] :], p=1, dim=2, eps=1e-30)


def _join(parts: list[Tensor], axis: int) -> Tensor:
    pairs = torch.broadcast_shapes(*(part.shape[:2] for part in parts))
    return torch.cat([part.expand(*pairs, *part.shape[2:]) for part in parts], axis)


def build_attention(settings: AttentionSettings) -> Comma | FullAttention:
    return FullAttention(settings) if "full" in settings.layers else Comma(settings)


def contrastive_loss(scores: Tensor) -> Tensor:
    """The mean loss of (B, B) scores, with one denominator for both directions: ln 2 at best, and ln 2B by chance."""
    return (torch.cat([scores, scores.T], 1).logsumexp(1) - scores.diagonal()).mean()
