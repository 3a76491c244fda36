"""Clocks, and tables of what they read."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np


def seconds(work: Callable[[], object]) -> float:
    import torch

    wait = torch.cuda.synchronize if torch.cuda.is_available() else lambda: None
    wait()
    began = time.perf_counter()
    work()
    wait()
    return time.perf_counter() - began


def side_by_side(steps: Mapping[str, Callable[[int], object]], batches: int) -> dict[str, np.ndarray]:
    """Each contender's seconds on each batch. They take turns, so a slow spell of the machine hits all alike."""
    import torch

    # A GPU meets each shape twice before it replays a graph. A CPU's heap grows until it meets the longest batch.
    for batch in [*range(batches)] * (2 if torch.cuda.is_available() else 1):
        for step in steps.values():
            step(batch)
    times = [[seconds(lambda: step(batch)) for step in steps.values()] for batch in range(batches)]  # noqa: B023
    return dict(zip(steps, np.array(times).T, strict=True))


def peak_resident_bytes() -> int:
    """Not from getrusage, whose peak a child inherits from its parent."""
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return int(status["VmHWM"].split()[0]) * 1024


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    for row in (header, ["---"] * len(header)):
        print("|", " | ".join(row), "|")
    for row in rows:
        print("|", " | ".join(row), "|", flush=True)
    print()
