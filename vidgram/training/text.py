"""Every stage from a file of sentences to a grammar, outside a study."""

import logging
import shutil
from collections.abc import Mapping
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from vidgram.corpus.dataset import Dataset, build_dataset
from vidgram.corpus.languages import identify
from vidgram.corpus.settings import HarvestSettings
from vidgram.corpus.text import read_text
from vidgram.errors import InputError
from vidgram.grammar.settings import GrammarSettings
from vidgram.settings import overlay
from vidgram.training.checkpoints import CHECKPOINT, SET_ASIDE, Checkpoint, is_of_first_release
from vidgram.training.recipes import for_amount, for_language
from vidgram.training.run import Task, train, training_size
from vidgram.training.settings import RECIPES, ComputeSettings, TrainingSettings
from vidgram.training.teachers import teacher_digest, train_teacher

_TEACHERS = ".teacher-*"
_SAMPLE = 500
"""The leading lines by which the language is judged."""

log = logging.getLogger(__name__)


def train_on_text(
    path: Path,
    output: Path,
    given: Mapping[str, Any],
    compute: ComputeSettings,
    *,
    seed: int,
    language: str | None = None,
    tokenized: bool = False,
    replace: bool = False,
) -> None:
    """`given` holds keys of `TrainingSettings`. The recipe is `best` unless it names another."""
    with TemporaryDirectory() as scratch:
        longest = max(HarvestSettings().max_words, TrainingSettings.check(given).max_words or 0)
        dataset, language = _build(path, Path(scratch, "dataset"), language, tokenized, longest)
        if not replace and any(map(is_of_first_release, output.glob(f"**/{CHECKPOINT}"))):
            # An unfinished run goes on with the defaults that it was started with.
            settings = TrainingSettings.check(given)
        else:
            settings = _best_unless_told(given, dataset, language)
        log.info("Training by the recipe %s, in the language '%s'.", settings.recipe, language)
        size, numbers = training_size(dataset, settings, None), range(settings.focus.teachers)
        digests = [teacher_digest(dataset, size, settings, compute, number) for number in numbers]
        task = Task(dataset, settings, compute, seed, size, language, digests)
        teachers = [output / _TEACHERS.replace("*", str(number)) for number in numbers]
        if task.is_finished_in(output, replace):
            log.info("This grammar is trained already.")
            return
        if not replace:
            _refuse_other_runs(task, output, teachers)
        for number, folder in enumerate(teachers):
            log.info("Teacher %d of %d", number + 1, len(teachers))
            train_teacher(dataset, folder, settings, compute, number=number, language=language, replace=replace)
        train(dataset, output, settings, compute, seed=seed, language=language, teachers=teachers, replace=replace)
    for folder in output.glob(_TEACHERS):
        shutil.rmtree(folder)
    for checkpoint in output.glob(SET_ASIDE) if replace else ():
        checkpoint.unlink()


def _build(path: Path, folder: Path, language: str | None, tokenized: bool, longest: int) -> tuple[Dataset, str]:
    """The language is the one that the sentences carry, or else the user's, or else the one that they are in."""
    asked = language and HarvestSettings.check({"language": language.lower()}).language
    # A pipe can be read only once.
    sample = islice(read_text(path, "en", tokenized=True), _SAMPLE) if path.is_file() and not asked else ()
    language = asked or identify([word for sentence in sample for word in sentence.words]) or "en"
    build_dataset(read_text(path, language, tokenized=tokenized), folder, max_words=longest)
    dataset = Dataset(folder)
    if asked and dataset.language not in (None, asked):
        raise InputError(f"The sentences in {path} were harvested in the language '{dataset.language}', not '{asked}'.")
    return dataset, dataset.language or language


def _best_unless_told(given: Mapping[str, Any], dataset: Dataset, language: str) -> TrainingSettings:
    if given.get("recipe", "best") != "best":
        return TrainingSettings.check(given)
    lengths = np.diff(dataset.offsets)
    fitted = overlay({"recipe": "best"}, for_amount(len(dataset)))
    if np.median(lengths) > RECIPES["best"]["max_words"]:
        fitted["max_words"] = None
    if TrainingSettings.check(given).grammar.language_model:
        fitted = overlay(fitted, {"grammar": {"latent_size": GrammarSettings().latent_size}})
    return for_language(overlay(fitted, given), language)


def _refuse_other_runs(task: Task, output: Path, teachers: list[Path]) -> None:
    """Before any teacher is trained for nothing."""
    if not is_of_first_release(output / CHECKPOINT):
        Checkpoint(output, task.identity()).check()
    if any(folder not in teachers and any(folder.glob("*.safetensors")) for folder in output.glob(_TEACHERS)):
        raise InputError(
            f"{output} holds an unfinished run of the recipe best, with more teachers than this one. "
            "Repeat its command to resume it, name another folder, or start afresh with --force."
        )
