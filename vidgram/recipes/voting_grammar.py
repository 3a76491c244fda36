"""The grammars that vote in the recipe `best`. They depend on no run's seed, so all seeds may share them."""

import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from vidgram.base.files import read_record, write_record
from vidgram.base.swap import swap_files
from vidgram.datasets.dataset import Dataset
from vidgram.grammar.parser import load_parser
from vidgram.neural.compute import ComputeSettings
from vidgram.neural.hardware import choose
from vidgram.recipes.records import RUN, read_run
from vidgram.recipes.run import TEACHER, train
from vidgram.recipes.settings import RUN_VERSION, TrainingSettings
from vidgram.recipes.task import Task, training_size
from vidgram.teachers.grammars import MARGINALS
from vidgram.training.batches import words_of
from vidgram.training.identity import digest

_CHUNK = 20_000


def teacher_digest(
    dataset: Dataset,
    size: int,
    settings: TrainingSettings,
    compute: ComputeSettings,
    number: int,
    depends_on: Sequence[str] = (),
) -> str:
    teaching = settings.for_teachers().identity()
    return digest([teaching, number, dataset.digest(size), dataset.counts, compute.precision, *depends_on])


def train_teacher(
    dataset: Dataset,
    output: Path,
    settings: TrainingSettings,
    compute: ComputeSettings,
    *,
    number: int,
    sentences: int | None = None,
    language: str = "en",
    replace: bool = False,
    again: bool = False,
    depends_on: Sequence[str] = (),
) -> None:
    """Train the teacher whose seed is `number`, and store its marginals. A finished one in `output` is kept."""
    settings, size = settings.for_teachers(), training_size(dataset, settings, sentences)
    identity = teacher_digest(dataset, size, settings, compute, number, depends_on)
    train(
        dataset,
        output,
        settings,
        compute,
        seed=number,
        sentences=sentences,
        language=language,
        replace=replace,
        again=again,
        depends_on=depends_on,
    )
    finished = not again and (output / TEACHER).exists() and (output / MARGINALS).exists()
    if finished and read_record(output / TEACHER, "teacher", RUN_VERSION)["digest"] == identity:
        return
    began = time.monotonic()
    parser = load_parser(output, choose(compute.device, compute.precision), settings.grammar.family)
    voted = Task(dataset, settings, compute, number, min(size, settings.focus.sentences), language).used
    tables = (
        table.ravel().astype(np.float16)
        for first in range(0, len(voted), _CHUNK)
        for table in parser.span_marginals(words_of(dataset, voted[first : first + _CHUNK]))
    )
    with swap_files(output) as new:
        np.save(new / MARGINALS, np.concatenate(list(tables)))
        seconds = read_run(output / RUN)["seconds"] + time.monotonic() - began
        write_record(new / TEACHER, "teacher", RUN_VERSION, {"digest": identity, "seconds": seconds})
