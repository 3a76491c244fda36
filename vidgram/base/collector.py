"""Sparing a short process the garbage collector's searches through all that it has imported."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager

IS_JOB = "VIDGRAM_JOB"
"""The workflow sets this variable for its jobs, and the package then calls `collect_rarely` as it is imported."""
ONLY_CPU = "VIDGRAM_ONLY_CPU"
"""With this one too, the package hides the GPUs. So a workflow with ours as a module keeps them for its rules."""


def collect_rarely() -> None:
    """Young garbage is collected as often as before. Importing torch and exiting take a fifth less time."""
    gc.set_threshold(*gc.get_threshold()[:2], 1000)
    atexit.register(gc.freeze)


@contextmanager
def loading() -> Iterator[None]:
    """Nothing is collected meanwhile, and what exists at the end is never searched."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
