"""The optimiser's step and the run around it, for clips and for phrases alike."""

import logging
import math
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from vidgram.base.digests import digest_of
from vidgram.base.files import swap_files, write_record
from vidgram.base.run_files import RUN
from vidgram.grounding.settings import OptimiserSettings
from vidgram.neural.compute import ComputeSettings
from vidgram.neural.hardware import Hardware
from vidgram.training.checkpoints import Checkpoint
from vidgram.training.fit import fit
from vidgram.training.folder import sole_trainer
from vidgram.training.identity import Identity

_RUN_VERSION = 1
"""The format version of a CoMMA model's `run.json`."""

log = logging.getLogger(__name__)


class Step:
    """Calling it with the sentence numbers of a batch updates the model, and adds to `totals`."""

    names = ("loss", "sentences")

    def __init__(
        self,
        model: nn.Module,
        loss: Callable[[np.ndarray], Tensor],
        settings: OptimiserSettings,
        sentences: int,
        hardware: Hardware,
    ) -> None:
        """`loss` gives the mean loss of a group of sentences, of which an epoch has `sentences`."""
        self.model, self.loss, self.settings, self.hardware = model, loss, settings, hardware
        self.items, self.batch_size, self.epochs = sentences, settings.batch_size, settings.epochs
        self.per_epoch = math.ceil(sentences / settings.batch_size)
        self.parameters = [parameter for parameter in model.parameters() if parameter.requires_grad]
        self.optimiser = torch.optim.AdamW(self.parameters, weight_decay=settings.weight_decay, fused=True)
        self.totals = torch.zeros(len(self.names), dtype=torch.float64, device=hardware.device)

    @property
    def taken(self) -> int:
        """The steps so far. The optimiser counts them, so a checkpoint restores this too."""
        return next((int(state["step"]) for state in self.optimiser.state.values()), 0)

    def rate(self, step: int) -> float:
        """The learning rate of a step, counted from 0."""
        settings = self.settings
        warm_up = self.per_epoch if settings.warm_up == "epoch" else settings.warm_up
        if step < warm_up:
            return settings.learning_rate * (step + 1) / warm_up
        done = (step - warm_up) / (self.per_epoch * settings.epochs - warm_up)
        return settings.learning_rate * (1 if settings.decay == "none" else (1 + math.cos(math.pi * done)) / 2)

    def __call__(self, indices: np.ndarray) -> None:
        self.optimiser.zero_grad()
        self.optimiser.param_groups[0]["lr"] = self.rate(self.taken)
        for group in np.array_split(indices, math.ceil(len(indices) / self.settings.group_size)):
            with self.hardware.autocast():
                loss = self.loss(group) * len(group)
            (loss / len(indices)).backward()
            self.totals[0] += loss.detach()
        self.totals[1] += len(indices)
        self.optimiser.step()

    def summarise(self, totals: dict[str, float]) -> tuple[dict[str, float], str]:
        loss = totals["loss"] / totals["sentences"]
        return {"loss": loss}, f"loss {loss:.3f}"


def train_and_save(
    step: Step,
    output: Path,
    compute: ComputeSettings,
    *,
    seed: int,
    identity: Mapping[str, Any],
    save: Callable[[Path], None],
    after_epoch: Callable[[], None] = lambda: None,
    depends_on: Sequence[str] = (),
) -> None:
    """Take every step, resuming from a checkpoint in `output` of the same `identity`. Then record it and `save`."""

    def after_step(*_: object) -> bool:
        if step.taken % step.per_epoch == 0:
            after_epoch()
        return False

    record = {**identity, "training": step.settings.identity(), "seed": seed, "sentences": step.items}
    log.info("Training on %d sentences.", step.items)
    if isinstance(warm_up := step.settings.warm_up, int) and warm_up > step.per_epoch * step.settings.epochs:
        log.warning("The run ends before its warm-up of %d steps does. Lower training.warm_up.", warm_up)
    values = record | {"precision": compute.precision, "depends_on": list(depends_on)}
    checkpoint = Checkpoint(output, Identity(values, digest_of([record, compute.precision])))
    with sole_trainer(output):
        checkpoint.claim()
        record |= fit(step, checkpoint, compute, step.hardware, seed=seed, after_step=after_step)
        with swap_files(output) as new:
            write_record(new / RUN, "grounding-run", _RUN_VERSION, record)
            save(new)
        checkpoint.remove()
