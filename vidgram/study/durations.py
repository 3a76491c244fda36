"""How long the jobs of a first study take on this machine, from a few timed training steps."""

import time
from collections.abc import Mapping
from math import ceil

import torch

from vidgram.grammar.compound import CompoundPCFG
from vidgram.grammar.layout import Layout
from vidgram.hardware import Hardware
from vidgram.training.batches import Batch
from vidgram.training.settings import TrainingSettings
from vidgram.training.step import Model, Step

_STEPS = 3


def seconds_a_sentence(settings: TrainingSettings, length: int, hardware: Hardware) -> float:
    """Of training a text-only grammar on sentences of this length: the quickest of a few steps on random words."""
    words, size = settings.grammar.vocabulary_size, settings.batch_size
    step = Step(Model(CompoundPCFG(words, settings.grammar)).to(hardware.device), settings, hardware.products)
    ids, lengths = torch.randint(words, (size, length)), torch.full((size,), length)
    batch = Batch(Layout([length] * size, hardware.device), ids.to(hardware.device), lengths.to(hardware.device))
    times = []
    for _ in range(_STEPS):
        began = time.perf_counter()
        step(batch)
        step.totals.tolist()
        times.append(time.perf_counter() - began)
    return min(times) / size


def in_all(seconds: Mapping[str, float], jobs: Mapping[str, int], slots: int) -> float:
    """Each rule's jobs take its `seconds`, and run `slots` at a time."""
    return sum(each * ceil(jobs[rule] / slots) for rule, each in seconds.items())
