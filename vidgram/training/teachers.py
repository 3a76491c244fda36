"""The grammars that vote in the recipe `best`. They depend on no run's seed, so all seeds may share them."""

import logging
import time
from pathlib import Path

import numpy as np

import vidgram
from vidgram.corpus.dataset import Dataset
from vidgram.files import atomic, read_record, write_record
from vidgram.training.batches import short_enough, words_of
from vidgram.training.folder import digest
from vidgram.training.run import TEACHER, train, training_size
from vidgram.training.settings import RUN_VERSION, ComputeSettings, TrainingSettings
from vidgram.training.vote import MARGINALS

_CHUNK = 20_000

log = logging.getLogger(__name__)


def train_teacher(
    dataset: Dataset,
    output: Path,
    settings: TrainingSettings,
    compute: ComputeSettings,
    *,
    number: int,
    sentences: int | None = None,
    language: str = "en",
) -> None:
    """Train the teacher whose seed is `number`, and store its marginals. A finished one in `output` is kept."""
    settings, size = settings.for_teachers(), training_size(dataset, settings, sentences)
    identity = digest([settings.model_dump(), number, dataset.digest(size), dataset.counts, compute.precision])
    finished = output / TEACHER
    if finished.exists() and (output / MARGINALS).exists():
        if read_record(finished, "teacher", RUN_VERSION)["digest"] == identity:
            log.info("The teacher in %s is trained already.", output)
            return
        finished.unlink()
    train(dataset, output, settings, compute, seed=number, sentences=sentences, language=language)
    began = time.monotonic()
    parser = vidgram.load(output, device=compute.device, precision=compute.precision)
    voted = short_enough(dataset, min(size, settings.focus.sentences), settings.max_words)
    tables = (
        table.ravel().astype(np.float16)
        for first in range(0, len(voted), _CHUNK)
        for table in parser.span_marginals(words_of(dataset, voted[first : first + _CHUNK]))
    )
    with atomic(output / MARGINALS) as partial:
        np.save(partial, np.concatenate(list(tables)))
    seconds = read_record(output / "run.json", "run", RUN_VERSION)["seconds"] + time.monotonic() - began
    write_record(finished, "teacher", RUN_VERSION, {"digest": identity, "seconds": seconds})
