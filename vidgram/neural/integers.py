"""Linear maps whose matrix products are in 8-bit integers, for inference on an x86 processor."""

from functools import partial
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn

from vidgram.neural.loops import Loop

_LEVELS = 127
"""Inputs take 7 bits. Without VNNI the processor adds two products in 16 bits, which 8-bit inputs would overflow."""
_MAGNITUDE = 0x7FFFFFFF
"""The bits of a float32 that are not its sign."""


def has_integer_products(device: torch.device) -> bool:
    is_x86 = torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
    return device.type == "cpu" and is_x86 and torch.backends.mkldnn.is_available()


class IntegerLinear(nn.Module):
    """Each row of the weights and each input vector is rounded on a scale of its own.

    So an input's result does not depend on the others in its batch.
    """

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        weight = weight.detach()
        self._bias = weight.new_zeros(len(weight)) if bias is None else bias.detach()
        # Some of transformers' layers ask a map's `weight` for its type.
        self.weight = weight.new_empty(0)
        self._scales = weight.abs().amax(1).clamp(min=1e-12) / 127
        rounded = (weight / self._scales[:, None]).round()
        self._sums = rounded.sum(1) * self._scales
        self._packed = torch.ops.onednn.qlinear_prepack(rounded.to(torch.int8), None)
        self._zeros = torch.zeros(len(weight), dtype=torch.long)

    def forward(self, inputs: Tensor) -> Tensor:
        rows = inputs.detach().reshape(-1, inputs.shape[-1]).contiguous().numpy()
        levels, lowest, steps = _round(rows, rows.view(np.int32))
        products = torch.ops.onednn.qlinear_pointwise(
            torch.from_numpy(levels), 1.0, 0, self._packed, self._scales, self._zeros,
            None, 1.0, 0, torch.float32, "none", [], "",
        )  # fmt: skip
        _rescale(products.numpy(), lowest, steps, self._sums.numpy(), self._bias.numpy())
        return products.view(*inputs.shape[:-1], len(self._bias))


@partial(Loop, fastmath=True)
def _round(rows: np.ndarray, bits: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row as its lowest value plus a step times whole levels. Returns the levels, the lowest values and the steps.

    `bits` is `rows` seen as integers, whose extremes the compiler finds with vector instructions.
    """
    levels = np.empty(rows.shape, np.uint8)
    lowest, steps = np.empty(len(rows), np.float32), np.empty(len(rows), np.float32)
    extremes = np.empty(2, np.int32)
    for row in range(len(rows)):
        least, most = np.int32(_MAGNITUDE), np.int32(-_MAGNITUDE)
        for column in range(rows.shape[1]):
            # Floats sort as their bits do, once the magnitude of each negative one is inverted.
            key = np.int32(bits[row, column] ^ ((bits[row, column] >> 31) & _MAGNITUDE))
            least, most = min(least, key), max(most, key)
        extremes[0], extremes[1] = least ^ ((least >> 31) & _MAGNITUDE), most ^ ((most >> 31) & _MAGNITUDE)
        low, high = extremes.view(np.float32)
        lowest[row], steps[row] = low, np.maximum(high - low, 1e-12) / _LEVELS
        scale = np.float32(1) / steps[row]
        for column in range(rows.shape[1]):
            levels[row, column] = np.int32((rows[row, column] - low) * scale + np.float32(0.5))
    return levels, lowest, steps


@partial(Loop, fastmath=True)
def _rescale(products: np.ndarray, lowest: np.ndarray, steps: np.ndarray, sums: np.ndarray, bias: np.ndarray) -> None:
    """Turn the products of the levels into those of the inputs, in place. `sums` are those of the weights' rows."""
    for row in range(len(products)):
        step, low = steps[row], lowest[row]
        for column in range(products.shape[1]):
            products[row, column] = products[row, column] * step + low * sums[column] + bias[column]


def round_linear_maps(network: nn.Module, kinds: tuple[type, ...] = (nn.Linear,)) -> None:
    """Put an `IntegerLinear` in the place of each part of these kinds, which have a `weight` and a `bias`."""
    for name, part in network.named_children():
        if isinstance(part, kinds):
            setattr(network, name, IntegerLinear(cast(Tensor, part.weight), cast(Tensor | None, part.bias)))
        else:
            round_linear_maps(part, kinds)
