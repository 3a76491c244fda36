"""What a grammar's own `run.json` shows. It has a digest of just the words and clips that the run read."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from vidgram.base.digests import digest_of
from vidgram.base.errors import InputError
from vidgram.base.files import read_record
from vidgram.base.run_files import RUN
from vidgram.datasets.dataset import Dataset
from vidgram.recipes.records import read_run
from vidgram.reruns.inventory import Inventory
from vidgram.reruns.job import job_of
from vidgram.reruns.step import Step


def is_recorded_run(step: Step) -> bool:
    """Whether the step trains a grammar, and its folder's record has today's settings, words and clips."""
    if step.rule != "train" or not step.result():
        return False
    try:
        if step.refusal:
            return is_retired_run_as_asked(step) and _has_todays_words(step)
        from vidgram.recipes.jobs import task_of

        job = job_of(step, Inventory(), [])
        return not task_of(job.params, job.inputs, job.depends_on).differences_from(Path(step.path).parent)
    except (InputError, OSError):
        return False


def is_retired_run_as_asked(step: Step) -> bool:
    """Whether the record of a retired run has every value that the config gives its training."""
    try:
        recorded = read_run(Path(step.path).with_name(RUN))["settings"]
    except (InputError, FileNotFoundError):
        return False
    return _agrees(step.settings["training"], recorded)


def _agrees(given: Any, recorded: Any) -> bool:
    """A record leaves out some defaults, and has paths and short forms spelled out. Those cannot disagree."""
    if isinstance(given, Mapping) and isinstance(recorded, Mapping):
        return all(_agrees(value, recorded[key]) for key, value in given.items() if key in recorded)
    return given == recorded or isinstance(recorded, Mapping) or str(recorded).endswith(f"/{given}")


def _has_todays_words(step: Step) -> bool:
    """Whether the digest in the record of a retired run is that of today's sentences and of its own vocabulary."""
    run, dataset = read_run(Path(step.path).with_name(RUN)), Dataset(Path(step.inputs["dataset"][0].path))
    vocabulary = read_record(Path(step.path), "grammar", 1)["words"]
    if run["sentences"] > len(dataset):
        return False
    return digest_of([dataset.digest(run["sentences"]), vocabulary, []]) == run["data_digest"]
