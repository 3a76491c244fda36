"""Weights in a quarter of their size or less: each row of a large matrix is rounded to small whole numbers."""

from collections.abc import Collection, Mapping

import torch
from torch import Tensor

_LARGE = 10_000
_SCALE = ".scale"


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
            packed |= {name: levels[:, 0::2] << 4 | levels[:, 1::2], name + _SCALE: scale}
        else:
            scale = weight.abs().amax(1, keepdim=True).clamp(min=1e-12) / 127
            packed |= {name: (weight / scale).round().to(torch.int8), name + _SCALE: scale}
    return packed


def unpack(packed: Mapping[str, Tensor]) -> dict[str, Tensor]:
    weights = {}
    for name, stored in packed.items():
        if stored.dtype == torch.uint8:
            weights[name] = (torch.stack([stored >> 4, stored & 15], -1).flatten(1) - 7.5) * packed[name + _SCALE]
        elif stored.dtype == torch.int8:
            weights[name] = stored * packed[name + _SCALE]
        elif not name.endswith(_SCALE):
            weights[name] = stored
    return weights
