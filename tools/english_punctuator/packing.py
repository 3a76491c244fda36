"""Weights in a quarter of their size or less: each row of a large matrix is rounded to small whole numbers."""

from collections.abc import Collection, Mapping

import torch
from torch import Tensor

from vidgram.punctuators.reader import SCALE

_LARGE = 10_000


def pack(weights: Mapping[str, Tensor], coarse: Collection[str] = ()) -> dict[str, Tensor]:
    """Large matrices take a byte a weight, and those named in `coarse` half a byte."""
    packed = {}
    for name, weight in weights.items():
        weight = weight.detach().float().cpu().contiguous()
        if weight.dim() != 2 or (weight.numel() < _LARGE and name not in coarse):
            packed[name] = weight
        elif name in coarse:
            # For normal values, 16 levels lose least when they lie a third of a standard deviation apart.
            scale = weight.square().mean(1, keepdim=True).sqrt().clamp(min=1e-12) / 3
            levels = (weight / scale + 7.5).round().clamp(0, 15).to(torch.uint8)
            packed |= {name: levels[:, 0::2] << 4 | levels[:, 1::2], name + SCALE: scale}
        else:
            scale = weight.abs().amax(1, keepdim=True).clamp(min=1e-12) / 127
            packed |= {name: (weight / scale).round().to(torch.int8), name + SCALE: scale}
    return packed
