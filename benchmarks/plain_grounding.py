"""The attention and its loss as the equations have them, pair by pair. Tests and benchmarks compare with this."""

from collections.abc import Sequence

import torch
from torch import Tensor

from vidgram.grounding.attention import Comma, FullAttention


def score(attention: Comma | FullAttention, regions: Tensor, words: Tensor) -> Tensor:
    """Of one clip, (R, D), with one sentence, (W, D). Neither has padding."""
    if isinstance(attention, FullAttention):
        tokens = torch.cat([attention.sentinel[None], words, regions])
        for block in attention.blocks:
            tokens = tokens + block(tokens, tokens, tokens)[0]
        return attention.head(tokens[0])[0]
    settings = attention.settings
    for number, kind in enumerate(settings.layers):
        if kind == "self":
            regions = regions + attention.blocks[f"{number}-regions"](regions, regions, regions)[0]
            words = words + attention.blocks[f"{number}-words"](words, words, words)[0]
        else:
            logits = regions @ words.T / settings.size**0.5
            seen, said = logits.softmax(1) @ words, logits.T.softmax(1) @ regions
            regions, words = (regions + seen, words + said) if number and settings.cross_residual else (seen, said)
    return regions.mean(0) @ words.mean(0)


def loss(attention: Comma | FullAttention, clips: Sequence[Tensor], sentences: Sequence[Tensor]) -> Tensor:
    """Clip i belongs with sentence i."""
    scores = [[score(attention, clip, sentence) for sentence in sentences] for clip in clips]
    terms = [torch.stack([*row, *(other[i] for other in scores)]).logsumexp(0) - row[i] for i, row in enumerate(scores)]
    return torch.stack(terms).mean()
