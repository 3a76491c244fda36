"""A random stream for each part of a model, so that adding a part leaves the draws of the others as they were."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch


class Streams:
    """The grammar draws from torch's own generator, which a checkpoint stores. The others follow from the step."""

    def __init__(self, seed: int = 0) -> None:
        self.seed, self.step = seed, 0

    def begin(self, step: int, device: torch.device) -> None:
        self.step = step
        if device.type == "cuda":
            # A replayed graph cannot swap generators. The grammar draws first, so it only needs a fresh start.
            torch.cuda.manual_seed(self._seed_of("device"))

    @contextmanager
    def of(self, part: str) -> Iterator[None]:
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(self._seed_of(part))
            yield

    def _seed_of(self, part: str) -> int:
        return int(np.random.default_rng([self.seed, self.step, *part.encode()]).integers(2**63))
