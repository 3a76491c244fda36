"""The hardware that trains, which decides no result but for rounding."""

from typing import Literal

from pydantic import PositiveInt

from vidgram.base.settings import Settings


class ComputeSettings(Settings):
    device: Literal["auto", "cpu", "cuda"] = "auto"
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    """The type of the large matrix products. `auto` is bfloat16 where the hardware has it natively."""
    cuda_graphs: bool = True
    """On a GPU, capture each shape of step once and replay it."""
    checkpoint_every: PositiveInt = 1000
    """Steps between checkpoints."""
