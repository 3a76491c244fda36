"""Reading other people's checkpoints without running their code."""

import pickle
from collections.abc import Mapping, Sequence
from pathlib import Path

import torch
from safetensors.torch import save
from torch import Tensor

from vidgram.base.errors import InputError
from vidgram.base.files import atomic


def read_state_dict(path: Path, prefix: str, names: Sequence[str]) -> list[Tensor]:
    """The tensors `prefix + name` of a PyTorch checkpoint."""
    try:
        state = torch.load(path, map_location="cpu", weights_only=True)
    except (pickle.UnpicklingError, RuntimeError, EOFError) as error:
        raise InputError(f"{path} is not a checkpoint of plain tensors, or is damaged.") from error
    if missing := [prefix + name for name in names if prefix + name not in state]:
        raise InputError(f"{path} is not the expected checkpoint: it lacks {', '.join(missing[:3])}.")
    return [state[prefix + name] for name in names]


def write_weights(model: torch.nn.Module, path: Path, others: Mapping[str, Tensor] | None = None) -> None:
    """Store a model's state, and any `others` beside it."""
    # The files of safetensors' `save_file` are for their owner alone to read.
    with atomic(path) as partial:
        partial.write_bytes(save({**untied(model), **(others or {})}))


def untied(model: torch.nn.Module) -> dict[str, Tensor]:
    """Its state as safetensors takes it: each tensor in one piece, and sharing memory with no other."""
    state, seen = {}, set()
    for name, tensor in model.state_dict().items():
        place = tensor.untyped_storage().data_ptr()
        state[name] = (tensor.clone() if place in seen else tensor).contiguous()
        seen.add(place)
    return state
