"""Video heads: from the stored features of a clip to its place in the joint space.

Each takes one (batch, rows, width) tensor for each expert, and gives (batch, embeddings, joint size).
"""

import math
from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn

from vidgram.base.errors import InputError
from vidgram.matching.settings import MatchingSettings
from vidgram.neural.weights import read_state_dict


class LinearHead(nn.Module):
    """Equation 10. With several experts it is the appendix's Concat."""

    embeddings = 1

    def __init__(self, widths: Sequence[int], joint_size: int, projection: str) -> None:
        super().__init__()
        self.project = nn.Linear(sum(widths), joint_size)
        if projection == "random":
            return
        if projection == "identity":
            weight, bias = torch.eye(joint_size), torch.zeros(joint_size)
        else:
            weight, bias = read_state_dict(Path(projection), "fc.", ["weight", "bias"])
        if weight.shape != self.project.weight.shape:
            raise InputError(
                f"The video projection ({projection}) maps {weight.shape[1]} values to {len(weight)}, but the "
                f"features are {sum(widths)} wide and the span encoder gives {joint_size}."
            )
        self.project.load_state_dict({"weight": weight, "bias": bias})

    def forward(self, clips: Sequence[Tensor]) -> Tensor:
        return self.project(torch.cat([rows.mean(1, keepdim=True) for rows in clips], 2))


class ExpertTransformer(nn.Module):
    """Psi of section 2.2: a transformer over all experts' rows, read at each expert's mean row."""

    def __init__(self, widths: Sequence[int], joint_size: int, settings: MatchingSettings) -> None:
        super().__init__()
        self.embeddings = len(widths)
        self.inputs = nn.ModuleList(nn.Linear(width, joint_size) for width in widths)
        self.experts = nn.Parameter(torch.randn(len(widths), 1, joint_size))
        self.layers = nn.ModuleList(_Layer(joint_size, settings) for _ in range(settings.layers))

    def forward(self, clips: Sequence[Tensor]) -> Tensor:
        projected = [project(rows) for project, rows in zip(self.inputs, clips, strict=True)]
        rows = torch.stack(projected, 1).to(self.experts.dtype)
        rows = torch.cat([rows.mean(2, keepdim=True), rows], 2)
        places = (self.experts + sine_positions(rows.shape[2], self.experts)).flatten(0, 1)
        states, means = rows.flatten(1, 2), slice(None, None, rows.shape[2])
        for depth, layer in enumerate(self.layers, 1):
            # Nothing reads the last layer's other rows.
            states = layer(states, places, means if depth == len(self.layers) else slice(None))
        return nn.functional.normalize(states, dim=2)


def sine_positions(rows: int, like: Tensor) -> Tensor:
    """(rows, size): sines and cosines of positions that run up to 2 pi, at wavelengths up to 10,000."""
    size = like.shape[-1]
    positions = torch.arange(1, rows + 1, dtype=like.dtype, device=like.device) * (2 * math.pi / rows)
    angles = positions[:, None] / 10_000 ** (torch.arange(0, size, 2, dtype=like.dtype, device=like.device) / size)
    return torch.stack([angles.sin(), angles.cos()], 2).flatten(1)


class _Layer(nn.Module):
    """A post-norm layer that adds `places` to queries and keys but not to values, which torch's cannot."""

    def __init__(self, size: int, settings: MatchingSettings) -> None:
        super().__init__()
        self.attention = nn.MultiheadAttention(size, settings.heads, settings.dropout, batch_first=True)
        self.feedforward = nn.Sequential(
            nn.Linear(size, settings.feedforward_size),
            nn.ReLU(),
            nn.Dropout(settings.dropout),
            nn.Linear(settings.feedforward_size, size),
        )
        self.dropout = nn.Dropout(settings.dropout)
        self.after_attention, self.after_feedforward = nn.LayerNorm(size), nn.LayerNorm(size)

    def forward(self, states: Tensor, places: Tensor, wanted: slice) -> Tensor:
        keys = states + places
        attended, _ = self.attention(keys[:, wanted], keys, states, need_weights=False)
        states = self.after_attention(states[:, wanted] + self.dropout(attended))
        return self.after_feedforward(states + self.dropout(self.feedforward(states)))
