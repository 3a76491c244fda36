"""The state from which an interrupted run goes on."""

import json
import logging
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Protocol

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file

from vidgram.errors import InputError
from vidgram.files import atomic

VERSION = 1

log = logging.getLogger(__name__)


class Learner(Protocol):
    """What the loop and its checkpoints need of a model in training."""

    TOTALS: ClassVar[tuple[str, ...]]
    """The names of `totals`."""

    @property
    def model(self) -> torch.nn.Module: ...

    @property
    def optimiser(self) -> torch.optim.Optimizer: ...

    @property
    def totals(self) -> torch.Tensor:
        """Sums over the steps since the last point of the learning curve."""

    @property
    def settings(self) -> Any:
        """With `batch_size` and `epochs`."""


@dataclass
class Progress:
    steps: int = 0
    seconds: float = 0.0
    curve: list[dict[str, float]] = field(default_factory=list)
    resumed_at: list[int] = field(default_factory=list)
    machines: list[dict[str, str | int]] = field(default_factory=list)
    """The hardware of each attempt, since a cluster may resume a run on another kind of node."""


def save_checkpoint(path: Path, digest: str, step: Learner, progress: Progress) -> None:
    """`digest` identifies the settings and data. With the seed, the step number gives the place in the data."""
    tensors = {f"model/{name}": tensor for name, tensor in step.model.state_dict().items()}
    for index, moments in step.optimiser.state_dict()["state"].items():
        tensors |= {f"adam/{index}/{name}": tensor for name, tensor in moments.items()}
    tensors |= {"totals": step.totals, "random/cpu": torch.get_rng_state()}
    if step.totals.is_cuda:
        tensors["random/cuda"] = torch.cuda.get_rng_state()
    metadata = {"version": str(VERSION), "digest": digest, "progress": json.dumps(asdict(progress))}
    try:
        with atomic(path) as partial:
            save_file(tensors, partial, metadata)
    except SafetensorError as error:
        raise InputError(f"Cannot write {path}: {error}. Any earlier checkpoint is intact.") from error


def restore_checkpoint(path: Path, digest: str, step: Learner) -> Progress:
    """Load `path` into `step` if it belongs to this run, and say how far the run has come."""
    if not path.exists():
        return Progress()
    try:
        with safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
            if (found := metadata.get("version")) != str(VERSION):
                raise InputError(f"{path} has format version {found}, and this vidgram reads version {VERSION}.")
            if metadata["digest"] != digest:
                log.warning("%s belongs to other settings or data. Training starts afresh.", path)
                return Progress()
            tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
    except SafetensorError as error:
        log.warning("%s is truncated or damaged (%s). Training starts afresh.", path, error)
        return Progress()

    step.model.load_state_dict({name: tensors[f"model/{name}"] for name in step.model.state_dict()})
    moments: dict[int, dict[str, torch.Tensor]] = {}
    for key, tensor in tensors.items():
        if key.startswith("adam/"):
            _, index, name = key.split("/")
            moments.setdefault(int(index), {})[name] = tensor
    step.optimiser.load_state_dict(step.optimiser.state_dict() | {"state": moments})
    step.totals.copy_(tensors["totals"])
    torch.set_rng_state(tensors["random/cpu"])
    if step.totals.is_cuda and "random/cuda" in tensors:
        torch.cuda.set_rng_state(tensors["random/cuda"])
    progress = Progress(**json.loads(metadata["progress"]))
    progress.resumed_at.append(progress.steps)
    log.info("Resuming from the checkpoint after step %d.", progress.steps)
    return progress
