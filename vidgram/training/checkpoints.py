"""The state from which an interrupted run goes on."""

import json
import logging
import zlib
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Protocol

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file

from vidgram.base.digests import digest_of
from vidgram.base.errors import InputError
from vidgram.base.files import atomic
from vidgram.base.run_files import CHECKPOINT
from vidgram.neural.weights import untied
from vidgram.training.adam import Adam
from vidgram.training.identity import Identity

VERSION = 1
SET_ASIDE = "checkpoint-*.safetensors"

log = logging.getLogger(__name__)


class Learner(Protocol):
    """What `fit` and its checkpoints need of a model in training."""

    items: int
    """How many an epoch has. They are shuffled, and taken `batch_size` at a time."""
    batch_size: int
    epochs: int
    totals: torch.Tensor
    """Sums over the steps since the last point of the learning curve."""

    @property
    def names(self) -> tuple[str, ...]:
        """Those of `totals`."""

    @property
    def model(self) -> torch.nn.Module: ...

    @property
    def optimiser(self) -> Adam | torch.optim.Optimizer: ...

    def __call__(self, items: np.ndarray, /) -> None:
        """Take one step."""

    def summarise(self, totals: dict[str, float]) -> tuple[dict[str, float], str]:
        """A point of the learning curve, and its line in the log."""


@dataclass
class Progress:
    steps: int = 0
    seconds: float = 0.0
    curve: list[dict[str, float]] = field(default_factory=list)
    development: list[dict[str, float]] = field(default_factory=list)
    resumed_at: list[int] = field(default_factory=list)
    machines: list[dict[str, str | int]] = field(default_factory=list)
    """The hardware of each attempt, since a cluster may resume a run on another kind of node."""


class Checkpoint:
    """The checkpoint of one run, in the run's folder. With the seed, its step number gives the place in the data."""

    def __init__(self, folder: Path, identity: Identity, notes: Mapping[str, str] | None = None) -> None:
        """`notes` are stored beside the tensors, for other readers of the file."""
        self.path, self.identity, self.notes = folder / CHECKPOINT, identity, notes or {}
        self.attempt = 0
        """How many times the run has begun again with other priors."""

    def differences(self) -> str:
        """How the run of the folder's checkpoint differs from this one. Empty if it does not, or if there is none."""
        return self._differences(self.path)

    def claim(self) -> None:
        """Make the folder this run's. Another run's checkpoint is set aside until that run returns."""
        differences = self.differences()
        if differences:
            aside = self.path.with_name(SET_ASIDE.replace("*", digest_of(read_metadata(self.path))[:12]))
            log.warning("%s is of another run (%s), and is set aside as %s.", self.path, differences, aside.name)
            self.path.replace(aside)
        for aside in self.path.parent.glob(SET_ASIDE):
            if not self.path.exists() and not self._differences(aside):
                aside.replace(self.path)
        self.attempt = int(read_metadata(self.path).get("attempt", 0))

    def save(self, step: Learner, progress: Progress) -> None:
        tensors = {f"model/{name}": tensor for name, tensor in untied(step.model).items()}
        for index, moments in step.optimiser.state_dict()["state"].items():
            tensors |= {f"adam/{index}/{name}": tensor for name, tensor in moments.items()}
        tensors |= {"totals": step.totals, "random/cpu": torch.get_rng_state()}
        if step.totals.is_cuda:
            tensors["random/cuda"] = torch.cuda.get_rng_state()
        metadata = {
            **self.notes,
            "version": str(VERSION),
            "digest": self.identity.digest,
            "identity": json.dumps(self.identity.values),
            "attempt": str(self.attempt),
            "progress": json.dumps(asdict(progress)),
            "tensors": _checksum(tensors),
        }
        try:
            with atomic(self.path) as partial:
                save_file(tensors, partial, metadata)
        except SafetensorError as error:
            raise InputError(f"Cannot write {self.path}: {error}. Any earlier checkpoint is intact.") from error

    def restore(self, step: Learner) -> Progress:
        """Load the claimed checkpoint into `step`, and say how far this attempt has come."""
        metadata = read_metadata(self.path)
        if not self.path.exists() or int(metadata.get("attempt", 0)) != self.attempt:
            return Progress()
        tensors = {name: tensor.clone() for name, tensor in load_file(self.path).items()} if metadata else {}
        if not metadata or metadata.get("tensors") not in (None, _checksum(tensors)):
            log.warning("%s is truncated or damaged. Training starts afresh.", self.path)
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

    def remove(self) -> None:
        self.path.unlink(missing_ok=True)

    def _differences(self, path: Path) -> str:
        metadata = read_metadata(path)
        if "identity" in metadata:
            return self.identity.differences(json.loads(metadata["identity"]))
        fits = not metadata or metadata["digest"] == self.identity.digest
        return "" if fits else "its checkpoint is of the first release, which did not record which"


def is_of_first_release(path: Path) -> bool:
    metadata = read_metadata(path)
    return bool(metadata) and "identity" not in metadata


def read_metadata(path: Path) -> dict[str, str]:
    """What a checkpoint holds beside its tensors. Empty if there is none, or nothing can be read of it."""
    try:
        with safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
    except (FileNotFoundError, SafetensorError):
        return {}
    if (found := metadata.get("version")) != str(VERSION):
        raise InputError(f"{path} has format version {found}, and this vidgram reads version {VERSION}.")
    return metadata


def _checksum(tensors: Mapping[str, torch.Tensor]) -> str:
    checksum = 0
    for name in sorted(tensors):
        checksum = zlib.crc32(tensors[name].cpu().reshape(-1).view(torch.uint8).numpy().data, checksum)
    return f"{checksum:08x}"
