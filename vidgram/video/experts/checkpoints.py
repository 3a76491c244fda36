"""Filling a network from a published checkpoint."""

from collections.abc import Mapping
from pathlib import Path

from torch import Tensor, nn

from vidgram.base.errors import InputError
from vidgram.neural.weights import read_state_dict


def load_checkpoint(network: nn.Module, path: Path, prefix: str = "") -> None:
    """From a file with the network's own key names, each after `prefix`. Its other keys are ignored."""
    names = list(_weights(network))
    fill(network, dict(zip(names, read_state_dict(path, prefix, names), strict=True)), path)


def fill(network: nn.Module, state: Mapping[str, Tensor], source: Path) -> None:
    """Set every weight of the network, so that none can stay random."""
    for name, weight in _weights(network).items():
        if name not in state or state[name].shape != weight.shape:
            raise InputError(f"{source} is not the expected checkpoint: it lacks {name} of {tuple(weight.shape)}.")
        weight.copy_(state[name])


def _weights(network: nn.Module) -> dict[str, Tensor]:
    # Older checkpoints have no batch counters, which only training reads.
    return {name: weight for name, weight in network.state_dict().items() if not name.endswith("num_batches_tracked")}
