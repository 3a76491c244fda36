"""A training step of CoMMA at the paper's size, beside the version that works pair by pair."""

import multiprocessing
from argparse import Namespace
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import torch

from benchmarks import plain_grounding as plain
from benchmarks.timing import peak_resident_bytes, print_table, seconds
from vidgram.grounding.attention import contrastive_loss
from vidgram.grounding.model import Blueprint, ClipModel
from vidgram.grounding.settings import OptimiserSettings
from vidgram.grounding.step import Step
from vidgram.neural.hardware import Hardware, choose, tune_process

_GRID, _WORDS = (2, 7, 7, 1024), 20
_COMMA = ("cross", "self", "cross")
_CASES = {
    "CoMMA": (_COMMA, 64, False),
    "full attention": (("full", "full"), 64, False),
    "CoMMA, small batch": (_COMMA, 8, False),
    "CoMMA, pair by pair": (_COMMA, 8, True),
}


def grounding(options: Namespace) -> None:
    """A CoMMA step on 98 regions and 20 words, beside the plain version, each in a process of its own."""
    hardware = choose(options.device)

    def row(label: str, layers: tuple[str, ...], batch: int, is_plain: bool) -> list[str]:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            time, peak = pool.submit(measure, layers, batch, is_plain, hardware).result()
        return [label, str(batch), f"{time:.2f}", f"{1000 * time / batch**2:.2f}", f"{peak / 1e9:.2f}"]

    header = [f"step, {hardware.precision}", "batch", "seconds", "milliseconds a pair", "peak memory, GB"]
    print_table(header, (row(label, *case) for label, case in _CASES.items()))


def measure(layers: tuple[str, ...], batch: int, is_plain: bool, hardware: Hardware) -> tuple[float, int]:
    """The seconds of a second step, and the peak bytes of the whole process."""
    tune_process()
    torch.manual_seed(0)
    rng, dictionary = np.random.default_rng(0), [f"word{number}" for number in range(1000)]
    blueprint = Blueprint(
        model={"layers": layers},
        encoder={"kind": "s3d-grid", "weights": "unread", "frames": 16},
        grid=_GRID,
        text_encoder={"kind": "mil-nce", "label": "", "weights": "unread", "dictionary": "unread"},
        language="en",
        dictionary=dictionary,
    )
    model = ClipModel(blueprint, hardware)
    grids, sentences = rng.random((batch, np.prod(_GRID)), np.float32), rng.choice(dictionary, (batch, _WORDS)).tolist()

    def loss(_: np.ndarray) -> torch.Tensor:
        if is_plain:
            return plain.loss(model.attention, model.regions(grids).vectors[:, 0], model.words(sentences).vectors[0])
        return contrastive_loss(model(grids, sentences))

    step = Step(model, loss, OptimiserSettings(batch_size=batch), batch, hardware)
    step(np.arange(batch))
    time = seconds(lambda: step(np.arange(batch)))
    return time, torch.cuda.max_memory_reserved() if hardware.device.type == "cuda" else peak_resident_bytes()
