"""Whether bfloat16 products change what is learned."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import nullcontext
from itertools import islice, product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

import vidgram
from benchmarks.timing import print_table
from vidgram.datasets.dataset import SENTENCES, Dataset
from vidgram.evaluation.scoring import score
from vidgram.evaluation.trees import read_trees
from vidgram.neural.compute import ComputeSettings
from vidgram.neural.hardware import choose, has_native_bfloat16
from vidgram.recipes.run import train
from vidgram.recipes.settings import TrainingSettings
from vidgram.recipes.task import Task
from vidgram.text.sentences import read_sentences

_TRAINING, _HELD_OUT = 6400, 500
_PRODUCTS = {"mm", "bmm", "addmm", "baddbmm", "matmul", "linear"}


class RoundedProducts(TorchDispatchMode):
    """The arithmetic of bfloat16 hardware on any processor: rounded factors, a float32 sum, a rounded result."""

    def __torch_dispatch__(self, operation: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if operation.overloadpacket.__name__ in _PRODUCTS and args[0].dtype == torch.bfloat16:
            return operation(*(factor.float() for factor in args if factor is not None), **kwargs or {}).bfloat16()
        return operation(*args, **kwargs or {})


def precision(options: Namespace) -> None:
    """C-PCFG trained in each precision on 6,400 sentences of --dataset, and scored on --trees."""
    if not (options.dataset and options.trees):
        raise SystemExit("precision needs --dataset and --trees.")
    native = has_native_bfloat16(choose(options.device).device.type)
    dataset = Dataset(options.dataset)
    # The dataset is ordered by video, so its last sentences are of videos that training never sees.
    last = islice(read_sentences(options.dataset / SENTENCES), len(dataset) - _HELD_OUT, None)
    held_out = [sentence.words for sentence in last]
    references = list(islice(read_trees(options.trees), 1000))

    def rows() -> Iterator[list[str]]:
        for seed, products in product(options.seeds, ("float32", "bfloat16")):
            compute = ComputeSettings(device=options.device, precision=products)
            simulated = products == "bfloat16" and not native
            with TemporaryDirectory() as folder, RoundedProducts() if simulated else nullcontext():
                train(Task(dataset, TrainingSettings(), compute, seed, _TRAINING), Path(folder))
                parser = vidgram.load(folder, device=options.device, precision=products)
                nats = -sum(parser.log_probabilities(held_out)) / sum(map(len, held_out))
                scores = score(references, parser.parse([tree.words for tree in references]))
            label = f"{products}, simulated" if simulated else products
            yield [str(seed), label, f"{nats:.3f}", f"{scores.c_f1:.1f}", f"{scores.s_f1:.1f}"]

    print_table(["seed", "products", "held-out nats a word", "C-F1", "S-F1"], rows())
