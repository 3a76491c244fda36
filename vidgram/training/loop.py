"""The loop over batches: progress, the learning curve, checkpoints and stopping on request."""

import logging
import math
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
from tqdm import tqdm

from vidgram.errors import InputError
from vidgram.logs import describe_time
from vidgram.training.batches import epoch_order
from vidgram.training.checkpoints import Checkpoint, Learner, Progress

CURVE_POINTS = 100
LOG_SECONDS = 15

log = logging.getLogger(__name__)

Summary = Callable[[dict[str, float]], tuple[dict[str, float], str]]
"""From a learner's totals to a point of the learning curve, and its line in the log."""


class Interrupted(InputError):
    """Training was asked to stop, and has saved its state."""


def run_epochs(
    learn: Callable[[np.ndarray], None],
    step: Learner,
    *,
    sentences: int,
    seed: int,
    checkpoint: Checkpoint,
    checkpoint_every: int,
    machine: dict[str, str | int],
    summarise: Summary,
) -> Progress:
    """Call `learn`, which drives `step`, with the sentence numbers of each batch that is still to do."""
    size, progress = step.settings.batch_size, checkpoint.restore(step)
    progress.machines.append(machine)
    per_epoch = math.ceil(sentences / size)
    total = per_epoch * step.settings.epochs
    report_every = max(10, total // CURVE_POINTS)
    began = time.monotonic() - progress.seconds
    with (
        _stop_requests() as stop,
        tqdm(total=total, initial=progress.steps, unit="step", disable=None) as bar,
    ):
        for epoch in range(progress.steps // per_epoch, step.settings.epochs):
            order = epoch_order(sentences, seed, epoch)
            for first in range(progress.steps % per_epoch * size, sentences, size):
                learn(order[first : first + size])
                progress.steps, progress.seconds = progress.steps + 1, time.monotonic() - began
                bar.update()
                if progress.steps % report_every == 0 or progress.steps == total:
                    _add_curve_point(step, progress, total, summarise)
                stopping = stop.is_set()
                if progress.steps < total and (stopping or progress.steps % checkpoint_every == 0):
                    _read_totals(step, progress)
                    checkpoint.save(step, progress)
                    if stopping:
                        raise Interrupted(
                            f"Stopped after step {progress.steps} of {total}. The same command resumes there."
                        )
    return progress


def _read_totals(step: Learner, progress: Progress) -> dict[str, float]:
    totals = dict(zip(step.TOTALS, step.totals.tolist(), strict=True))
    if broken := [name for name, value in totals.items() if not math.isfinite(value)]:
        raise InputError(
            f"The loss is not finite by step {progress.steps} ({', '.join(broken)}), so no model was saved. "
            "Check any features for NaN, or lower the learning rate."
        )
    return totals


def _add_curve_point(step: Learner, progress: Progress, total: int, summarise: Summary) -> None:
    point, line = summarise(_read_totals(step, progress))
    step.totals.zero_()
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
