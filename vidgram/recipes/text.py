"""Every stage from a file of sentences to a grammar, outside a study."""

import json
import logging
import shutil
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from vidgram.base.code import code_digest, code_files
from vidgram.base.digests import model_digest
from vidgram.base.errors import InputError
from vidgram.base.plugins import is_users
from vidgram.base.settings import overlay
from vidgram.base.swap import current
from vidgram.datasets.dataset import Dataset, build_dataset
from vidgram.grammar.saved import WEIGHTS, locate, read_description
from vidgram.harvest.inputs import read_text
from vidgram.neural.compute import ComputeSettings
from vidgram.recipes import first_release
from vidgram.recipes.development import KEPT
from vidgram.recipes.records import RUN, read_run
from vidgram.recipes.run import train
from vidgram.recipes.settings import DEFAULT_RECIPE, TrainingSettings, for_language
from vidgram.recipes.task import Task, training_size
from vidgram.recipes.voting_grammar import teacher_digest, train_teacher
from vidgram.subtitles.settings import HarvestSettings
from vidgram.text.languages import identify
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
    if given.get("start_from"):
        given = {**given, "start_from": str(locate(given["start_from"]))}
    if given.get("start_from") and Path(given["start_from"]).resolve() == output.resolve():
        raise InputError(f"{output} is the grammar to start from. Name a new folder for the result.")
    is_old = not replace and first_release.has_begun(output)
    with TemporaryDirectory() as scratch:
        path, folder = source if isinstance(source, Path) else _written(source, Path(scratch)), Path(scratch, "dataset")
        if is_old:
            language, settings, depends_on = language or "en", TrainingSettings.check(given), []
            sentences = first_release.read_sentences(path, language, tokenized)
            build_dataset(sentences, folder, max_words=first_release.MAX_WORDS)
            (output / first_release.NOTE).touch()
        else:
            start = read_description(Path(given["start_from"])) if given.get("start_from") else None
            language = _build(path, folder, language, start.language if start else "en", tokenized, longest)
            settings = _fitted(_with_start(given), language)
            depends_on = _digests(settings)
        log.info("Training by the recipe %s, in the language '%s'.", settings.recipe, language)
        dataset = Dataset(folder)
        size, numbers = training_size(dataset, settings, None), range(settings.focus.teachers)
        digests = [teacher_digest(dataset, size, settings, compute, number, depends_on) for number in numbers]
        task = Task(dataset, settings, compute, seed, size, language, digests, depends_on=depends_on)
        if not replace and task.is_finished_in(output, replace):
            log.info("This grammar is trained already.")
            return
        _train_stages(task, output, replace)
    for teacher in output.glob(_TEACHERS):
        shutil.rmtree(teacher)
    for leftover in [output / first_release.NOTE, *(output.glob(SET_ASIDE) if replace else ())]:
        leftover.unlink(missing_ok=True)


def _train_stages(task: Task, output: Path, replace: bool) -> None:
    teachers = [output / _TEACHERS.replace("*", str(number)) for number in range(len(task.teachers))]
    if not replace:
        _refuse_other_runs(task, output, teachers)
    if task.settings.development.is_on:
        task.development_sentences()
    dataset, settings, compute = task.dataset, task.settings, task.compute
    common: dict[str, Any] = {"language": task.language, "replace": replace, "depends_on": task.depends_on}
    for number, folder in enumerate(teachers):
        log.info("Teacher %d of %d", number + 1, len(teachers))
        train_teacher(dataset, folder, settings, compute, number=number, **common)
    train(dataset, output, settings, compute, seed=task.seed, teachers=teachers, again=replace, **common)


def _digests(settings: TrainingSettings) -> list[str]:
    """Of the user's own code and local weights, which the settings only name."""
    files = {file for kind in settings.own_code() for file in code_files(kind.partition(":")[0]).values()}
    model = settings.grammar.language_model
    return sorted(map(code_digest, files)) + ([str(model_digest(model))] if model and Path(model).exists() else [])


def _written(sentences: Iterable[str | Sequence[str]], folder: Path) -> Path:
    """Lines of text as a text file, or lists of words as a file of sentences."""
    kinds, path = set(), folder / "sentences"
    with path.open("w", encoding="utf-8") as file:
        for sentence in sentences:
            kinds.add(is_text := isinstance(sentence, str))
            line = " ".join(str(sentence).split()) if is_text else json.dumps({"words": list(sentence)})
            file.write(line + "\n")
    if len(kinds) > 1:
        raise InputError("Give either lines of text or lists of words, not both.")
    return path


def _build(path: Path, folder: Path, language: str | None, usual: str, tokenized: bool, longest: int) -> str:
    """Write the dataset. Its language is that which the sentences carry, the user's, that they are in, or `usual`."""
    asked = language and HarvestSettings.check({"language": language.lower()}).language
    # A pipe can be read only once.
    sample = islice(read_text(path, "en", tokenized=True), _SAMPLE) if path.is_file() and not asked else ()
    language = asked or identify([word for sentence in sample for word in sentence.words]) or usual
    build_dataset(read_text(path, language, tokenized=tokenized), folder, max_words=longest)
    dataset = Dataset(folder)
    if asked and dataset.language not in (None, asked):
        raise InputError(f"The sentences in {path} were harvested in the language '{dataset.language}', not '{asked}'.")
    return dataset.language or language


def _with_start(given: Mapping[str, Any]) -> dict[str, Any]:
    """A saved grammar goes on with its own sizes, and by its own recipe unless another is named."""
    if not (folder := given.get("start_from")):
        return dict(given)
    sizes = read_description(Path(folder)).settings.model_dump()
    if other := [key for key, value in given.get("grammar", {}).items() if sizes.get(key) != value]:
        raise InputError(f"{folder} has grammar.{other[0]} {sizes.get(other[0])}, and a grammar keeps its sizes.")
    # No code may run that the user did not name.
    if is_users(sizes["family"]):
        del sizes["family"]
    # A kept stage has its record in the folder of its run.
    run = Path(folder).parents[1] if Path(folder).parent.name == KEPT else Path(folder)
    recipe = {"recipe": read_run(run / RUN)["settings"]["recipe"]} if current(run, RUN).exists() else {}
    return overlay(recipe, {"grammar": sizes}, given)


def _fitted(given: Mapping[str, Any], language: str) -> TrainingSettings:
    # Who asks for z asks for the paper's model, since the default recipe has none.
    grammar = given.get("grammar", {})
    recipe = "released" if grammar.get("language_model") or grammar.get("latent_size") else DEFAULT_RECIPE
    settings = for_language(overlay({"recipe": recipe}, given), language)
    if grammar.get("latent_size") and settings.grammar.family == "factored":
        raise InputError("The factored family has no z. For a latent_size, set grammar.family to compound.")
    return settings


def _refuse_other_runs(task: Task, output: Path, teachers: list[Path]) -> None:
    """Before any teacher is trained for nothing."""
    for name in (RUN, WEIGHTS):
        if (output / name).exists():
            raise InputError(f"{output / name} is of no finished grammar. Name a new folder, or add --force.")
    if not is_of_first_release(output / CHECKPOINT):
        Checkpoint(output, task.identity()).check()
    if any(folder not in teachers and any(folder.glob("*.safetensors")) for folder in output.glob(_TEACHERS)):
        raise InputError(
            f"{output} holds an unfinished run with more voting grammars (focus.teachers), as the recipe best has. "
            "Repeat its command to resume it, name another folder, or start afresh with --force."
        )
