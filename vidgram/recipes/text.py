"""Every stage from a file of sentences to a grammar, outside a study."""

import json
import logging
import shutil
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from vidgram.base.errors import InputError
from vidgram.base.settings import overlay
from vidgram.base.swap import current
from vidgram.datasets.dataset import Dataset, build_dataset
from vidgram.grammar.saved import read_description
from vidgram.neural.compute import ComputeSettings
from vidgram.recipes.records import RUN, read_run
from vidgram.recipes.run import train
from vidgram.recipes.settings import DEFAULT_RECIPE, TrainingSettings, for_language
from vidgram.recipes.task import Task, training_size
from vidgram.recipes.voting_grammar import teacher_digest, train_teacher
from vidgram.subtitles.settings import HarvestSettings
from vidgram.text.languages import identify
from vidgram.text.lines import read_text
from vidgram.training.checkpoints import CHECKPOINT, SET_ASIDE, Checkpoint, is_of_first_release

_TEACHERS = ".teacher-*"
_SAMPLE = 500
"""The leading lines by which the language is judged."""

log = logging.getLogger(__name__)


def train_on_text(
    source: Path | Iterable[str | Sequence[str]],
    output: Path,
    given: Mapping[str, Any],
    compute: ComputeSettings,
    *,
    seed: int,
    language: str | None = None,
    tokenized: bool = False,
    replace: bool = False,
) -> None:
    """`given` holds keys of `TrainingSettings`. The recipe is the default one unless it names another."""
    longest = max(HarvestSettings().max_words, TrainingSettings.check(given).max_words or 0)
    if not 0 <= seed < 2**63:
        raise InputError(f"The seed must be from 0 to 2^63 - 1, not {seed}.")
    if output.exists() and not output.is_dir():
        raise InputError(f"{output}: File exists, and a grammar needs a folder.")
    if given.get("start_from") and Path(given["start_from"]).resolve() == output.resolve():
        raise InputError(f"{output} is the grammar to start from. Name a new folder for the result.")
    with TemporaryDirectory() as scratch:
        path = source if isinstance(source, Path) else _written(source, Path(scratch, "sentences"))
        dataset, language = _build(path, Path(scratch, "dataset"), language, tokenized, longest)
        if not replace and any(map(is_of_first_release, output.glob(f"**/{CHECKPOINT}"))):
            # An unfinished run goes on with the defaults that it was started with.
            settings = TrainingSettings.check(given)
        else:
            settings = _fitted(_with_start(given), language)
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


def _written(sentences: Iterable[str | Sequence[str]], path: Path) -> Path:
    """Lines of text as a text file, or lists of words as a file of sentences."""
    kinds = set()
    with path.open("w", encoding="utf-8") as file:
        for sentence in sentences:
            kinds.add(is_text := isinstance(sentence, str))
            line = " ".join(str(sentence).split()) if is_text else json.dumps({"words": list(sentence)})
            file.write(line + "\n")
    if len(kinds) > 1:
        raise InputError("Give either lines of text or lists of words, not both.")
    return path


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


def _with_start(given: Mapping[str, Any]) -> dict[str, Any]:
    """A saved grammar goes on with its own sizes, and by its own recipe unless another is named."""
    if not (folder := given.get("start_from")):
        return dict(given)
    sizes = read_description(Path(folder)).settings.model_dump()
    if other := [key for key, value in given.get("grammar", {}).items() if sizes.get(key) != value]:
        raise InputError(f"{folder} has grammar.{other[0]} {sizes.get(other[0])}, and a grammar keeps its sizes.")
    # Its family stays out, so that no code runs which the user did not name.
    del sizes["family"]
    has_record = current(Path(folder), RUN).exists()
    recipe = {"recipe": read_run(Path(folder, RUN))["settings"]["recipe"]} if has_record else {}
    return overlay(recipe, {"grammar": sizes}, given)


def _fitted(given: Mapping[str, Any], language: str) -> TrainingSettings:
    # LC-PCFG needs z, which the default recipe lacks.
    recipe = "released" if given.get("grammar", {}).get("language_model") else DEFAULT_RECIPE
    return for_language(overlay({"recipe": recipe}, given), language)


def _refuse_other_runs(task: Task, output: Path, teachers: list[Path]) -> None:
    """Before any teacher is trained for nothing."""
    if not is_of_first_release(output / CHECKPOINT):
        Checkpoint(output, task.identity()).check()
    if any(folder not in teachers and any(folder.glob("*.safetensors")) for folder in output.glob(_TEACHERS)):
        raise InputError(
            f"{output} holds an unfinished run with more voting grammars (focus.teachers), as the recipe best has. "
            "Repeat its command to resume it, name another folder, or start afresh with --force."
        )
