"""Refusing a grammar that cannot fit, before the system kills the process or the machine starts to swap."""

import resource
from pathlib import Path

import numpy as np
import psutil
import torch

from vidgram.base.errors import InputError
from vidgram.base.plugins import is_users
from vidgram.grammar.settings import FACTORED
from vidgram.neural.hardware import Hardware
from vidgram.recipes.settings import TrainingSettings
from vidgram.recipes.task import Task

_GROUP_LIMITS = "/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"


def require_memory(task: Task, hardware: Hardware) -> None:
    """Only our own families' needs are known."""
    if is_users(task.settings.grammar.family):
        return
    is_compiled = hardware.device.type == "cpu" and not task.matcher
    needed = least_bytes(task.dataset.lengths(task.used), len(task.vocabulary), task.settings, is_compiled)
    present = _capacity(hardware)
    if needed > present:
        raise InputError(
            f"Training this grammar takes at least {needed / 1e9:,.0f} GB of memory, and there are "
            f"{present / 1e9:,.0f}. Lower grammar.nonterminals, the grammar's other sizes, batch_size or max_words."
        )


def least_bytes(lengths: np.ndarray, words: int, settings: TrainingSettings, is_compiled: bool) -> int:
    """A lower bound on a step's memory, for a corpus of sentences with these lengths.

    `is_compiled` says that the compound family's only chart may be that of `likelihood.py`, which keeps less.
    """
    grammar, batch = settings.grammar, min(settings.batch_size, len(lengths))
    n, p, size, z = grammar.nonterminals, grammar.preterminals, grammar.symbol_size, grammar.latent_size
    longest = np.sort(lengths)[-batch:].tolist()
    if settings.batches == "random":
        longest = [longest[-1], *[int(lengths.mean())] * (batch - 1)]
    if grammar.family in FACTORED:
        # A span has its inside vector and two sides, and the derivatives of all three.
        charts = sum(3 * length * (length - 1) * n for length in longest)
        vectors = 3 * n + 2 * p if grammar.family == "factored" else n + p
        return 4 * (4 * (vectors + words) * size + 6 * n * (n + p) + charts + p * words // 2)

    pairs = (n + p) ** 2
    weights = pairs * (size + z) + words * size + 10 * size**2
    if z and not grammar.language_model:
        embedding, hidden = grammar.embedding_size, grammar.hidden_size
        weights += words * embedding + 8 * hidden * (embedding + hidden) + 4 * hidden * z

    def chart(length: int) -> int:
        by_span, by_split = (n**2, 4) if is_compiled else (3 * n**2, 2 * n)
        return length * (length - 1) // 2 * by_span + length**3 // 6 * by_split + length * p**2

    # Each weight has a gradient and two moments. The rule table is held as logits, probabilities and their gradients.
    numbers = 4 * weights + 4 * n * pairs + sum(map(chart, longest)) + (batch if z else 1) * p * words // 2
    return 4 * numbers


def _capacity(hardware: Hardware) -> int:
    if hardware.device.type == "cuda":
        return torch.cuda.get_device_properties(hardware.device).total_memory
    groups = (path.read_text().strip() for path in map(Path, _GROUP_LIMITS) if path.exists())
    limits = [psutil.virtual_memory().total, resource.getrlimit(resource.RLIMIT_AS)[0]]
    return min(limit for limit in [*limits, *(int(text) for text in groups if text.isdigit())] if limit > 0)
