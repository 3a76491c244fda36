"""The loop over batches: progress, the learning curve, checkpoints and stopping on request."""

import logging
import math
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

import numpy as np
from tqdm import tqdm

from vidgram.base.errors import InputError
from vidgram.base.logs import describe_time
from vidgram.neural.compute import ComputeSettings
from vidgram.neural.hardware import Hardware
from vidgram.training.batches import epoch_order
from vidgram.training.checkpoints import Checkpoint, Learner, Progress
from vidgram.training.folder import versions

CURVE_POINTS = 100
LOG_SECONDS = 15

log = logging.getLogger(__name__)


class Interrupted(InputError):
    """Training was asked to stop, and has saved its state."""


def fit(
    learner: Learner,
    checkpoint: Checkpoint,
    compute: ComputeSettings,
    hardware: Hardware,
    *,
    seed: int,
    after_step: Callable[[Progress, int], bool] | None = None,
) -> dict[str, Any]:
    """Take the steps that `checkpoint` has not, and return the record of the training. It knows no model.

    `after_step` receives the progress and the number of steps in all, and may end the training by returning true.
    """
    parameters = sum(weight.numel() for weight in learner.model.parameters() if weight.requires_grad)
    log.info("Training %d parameters: %s", parameters, hardware.describe())
    progress = checkpoint.restore(learner)
    progress.machines.append(hardware.describe())
    per_epoch = math.ceil(learner.items / learner.batch_size)
    total = per_epoch * learner.epochs
    report_every = max(10, total // CURVE_POINTS)
    began = time.monotonic() - progress.seconds
    with _stop_requests() as stop, tqdm(total=total, initial=progress.steps, unit="step", disable=None) as bar:
        for items in _batches(learner, seed, *divmod(progress.steps, per_epoch)):
            learner(items)
            progress.steps, progress.seconds = progress.steps + 1, time.monotonic() - began
            bar.update()
            is_last = bool(after_step and after_step(progress, total)) or progress.steps == total
            if progress.steps % report_every == 0 or is_last:
                _add_curve_point(learner, progress, progress.steps if is_last else total)
            if is_last:
                break
            if (stopping := stop.is_set()) or progress.steps % compute.checkpoint_every == 0:
                _read_totals(learner, progress)
                checkpoint.save(learner, progress)
            if stopping:
                raise Interrupted(f"Stopped after step {progress.steps} of {total}. The same command resumes there.")
    return {"parameters": parameters, "versions": versions()} | hardware.describe() | asdict(progress)


def _batches(learner: Learner, seed: int, first_epoch: int, first_batch: int) -> Iterator[np.ndarray]:
    for epoch in range(first_epoch, learner.epochs):
        order, skipped = epoch_order(learner.items, seed, epoch), first_batch if epoch == first_epoch else 0
        for first in range(skipped * learner.batch_size, learner.items, learner.batch_size):
            yield order[first : first + learner.batch_size]


def _read_totals(learner: Learner, progress: Progress) -> dict[str, float]:
    totals = dict(zip(learner.names, learner.totals.tolist(), strict=True))
    if broken := [name for name, value in totals.items() if not math.isfinite(value)]:
        raise InputError(
            f"The loss is not finite by step {progress.steps} ({', '.join(broken)}), so no model was saved. "
            "Check any features for NaN, or lower the learning rate."
        )
    return totals


def _add_curve_point(learner: Learner, progress: Progress, total: int) -> None:
    point, line = learner.summarise(_read_totals(learner, progress))
    learner.totals.zero_()
    earlier = progress.curve[-1]["seconds"] if progress.curve else 0
    progress.curve.append({"step": progress.steps, "seconds": progress.seconds} | point)
    if progress.steps < total and earlier // LOG_SECONDS == progress.seconds // LOG_SECONDS:
        return
    left = describe_time(progress.seconds * (total / progress.steps - 1))
    remaining = f"; {left} left" if progress.steps < total else ""
    log.info("step %d/%d, %.0f s: %s%s", progress.steps, total, progress.seconds, line, remaining)


@contextmanager
def _stop_requests() -> Iterator[threading.Event]:
    """Turn SIGTERM and Ctrl-C into a flag, so that the step under way ends and is saved."""
    stop = threading.Event()
    # Only the main thread may handle signals.
    signals = (signal.SIGTERM, signal.SIGINT) if threading.current_thread() is threading.main_thread() else ()
    previous = {number: signal.signal(number, lambda *_: stop.set()) for number in signals}
    try:
        yield stop
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
