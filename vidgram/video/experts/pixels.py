"""The usual steps from frames to a network's input. Colours are the third dimension from the end."""

from collections.abc import Sequence

import torch.nn.functional as F
from torch import Tensor


def centre_square(clips: Tensor, side: int, share: float = 1.0) -> Tensor:
    """Scale the shorter side to `side / share` pixels, and keep the central `side` x `side`."""
    frames = clips.flatten(0, 1)
    size = [int(length * int(side / share) / min(frames.shape[2:])) for length in frames.shape[2:]]
    top, left = (round((length - side) / 2) for length in size)
    frames = F.interpolate(frames, size, mode="bilinear", antialias=True)
    return frames[..., top : top + side, left : left + side].unflatten(0, clips.shape[:2])


def squash(clips: Tensor, side: int) -> Tensor:
    """All of each frame in `side` x `side` pixels, whatever its proportions."""
    frames = F.interpolate(clips.flatten(0, 1), side, mode="bilinear", antialias=True)
    return frames.unflatten(0, clips.shape[:2])


def standardise(clips: Tensor, mean: Sequence[float], deviation: Sequence[float]) -> Tensor:
    return (clips - clips.new_tensor(mean)[:, None, None]) / clips.new_tensor(deviation)[:, None, None]


def as_bytes(clips: Tensor) -> Tensor:
    """(rows, frames, height, width, 3), uint8: the frames as they were decoded."""
    return (clips * 255).round().byte().permute(0, 1, 3, 4, 2).contiguous()
