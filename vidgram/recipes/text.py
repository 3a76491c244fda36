"""Every stage from a file of sentences to a grammar, outside a study."""

import dataclasses
import json
import logging
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from vidgram.base.code import code_digest, code_files
from vidgram.base.digests import model_digest
from vidgram.base.errors import InputError
from vidgram.base.files import current
from vidgram.base.plugins import is_users
from vidgram.base.run_files import GRAMMAR, RUN, WEIGHTS
from vidgram.base.settings import overlay
from vidgram.datasets.dataset import Dataset, build_dataset
from vidgram.grammar.saved import locate
from vidgram.grammar.settings import FACTORED
from vidgram.harvest.inputs import read_text
from vidgram.neural.compute import ComputeSettings
from vidgram.recipes import first_release
from vidgram.recipes.development import KEPT
from vidgram.recipes.records import in_edition_of, read_run
from vidgram.recipes.run import train
from vidgram.recipes.settings import DEFAULT_RECIPE, RECIPES, TrainingSettings
from vidgram.recipes.start import Start, read_start
from vidgram.recipes.task import Task
from vidgram.subtitles.settings import HarvestSettings
from vidgram.text.languages import identify
from vidgram.text.sentences import Sentence
from vidgram.training.checkpoints import SET_ASIDE, Checkpoint

_SAMPLE = 500
"""The language is judged by an even sample of at least so many lines."""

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
    with TemporaryDirectory() as scratch:
        path = source if isinstance(source, Path) else _written(source, Path(scratch))
        if not replace and first_release.has_begun(output):
            language = language or "en"
            sentences = first_release.read_sentences(path, language, tokenized)
            dataset = _in_former_order(sentences, Path(scratch, "former"), first_release.MAX_WORDS)
            task = Task(dataset, TrainingSettings.check({"edition": 1, **given}), compute, seed, language=language)
            (output / first_release.NOTE).touch()
        else:
            start = read_start(Path(given["start_from"])) if given.get("start_from") else None
            usual = (start and start.language) or "en"
            language = _build(path, Path(scratch, "dataset"), language, usual, tokenized, longest)
            settings = _fitted(_with_start(given, start) if start else given, [] if replace else [output])
            dataset = Dataset(Path(scratch, "dataset"))
            task = Task(dataset, settings, compute, seed, language=language, depends_on=_digests(settings))
            if not replace and path.is_file() and _obstacle(task, output):
                sentences = read_text(path, language, tokenized=tokenized)
                former = dataclasses.replace(
                    task, dataset=_in_former_order(sentences, Path(scratch, "former"), longest)
                )
                task = task if _obstacle(former, output) else former
        log.info("Training by the recipe %s, in the language '%s'.", task.settings.recipe, language)
        if not replace:
            obstacle = _obstacle(task, output)
            if obstacle:
                raise InputError(obstacle)
            if current(output, GRAMMAR).exists():
                log.info("This grammar is trained already.")
                return
        if task.settings.development.is_on:
            # This refuses a run with nothing to watch before any teacher has worked.
            task.development_sentences()
        train(task, output)
    for leftover in [output / first_release.NOTE, *(output.glob(SET_ASIDE) if replace else ())]:
        leftover.unlink(missing_ok=True)


def _obstacle(task: Task, output: Path) -> str:
    """Why training `task` in `output` would displace other work. Empty if the folder is free, or holds this run."""
    advice = "Name a new folder, or add --force."
    if current(output, GRAMMAR).exists():
        differences = task.differences_from(output)
        return differences and f"{output} holds another finished grammar: {differences}. {advice}"
    for name in (RUN, WEIGHTS):
        if (output / name).exists():
            return f"{output / name} is of no finished grammar. {advice}"
    differences = Checkpoint(output, task.identity()).differences()
    return differences and (
        f"{output} holds an unfinished run with other settings or data: {differences}. "
        "Repeat its command to resume it, name another folder, or start afresh with --force."
    )


def _in_former_order(sentences: Iterable[Sentence], folder: Path, max_words: int) -> Dataset:
    """The dataset on which the first two releases began a run. They kept even a large text together."""
    build_dataset(sentences, folder, max_words=max_words, never_large=sys.maxsize)
    return Dataset(folder)


def _digests(settings: TrainingSettings) -> list[str]:
    """The digests of the user's own code and local weights, which the settings only name."""
    files = {file for kind in settings.own_code() for file in code_files(kind.partition(":")[0]).values()}
    models = settings.grammar.language_model, settings.probe and settings.probe.encoder
    folders = [model for model in models if model and Path(model).exists()]
    return sorted(map(code_digest, files)) + [str(model_digest(folder)) for folder in folders]


def _written(sentences: Iterable[str | Sequence[str]], folder: Path) -> Path:
    """Lines of text as a text file, or lists of words as a file of sentences."""
    kinds, path = set(), folder / "sentences"
    with path.open("w", encoding="utf-8") as file:
        for sentence in sentences:
            is_text = isinstance(sentence, str)
            kinds.add(is_text)
            line = " ".join(str(sentence).split()) if is_text else json.dumps({"words": list(sentence)})
            file.write(line + "\n")
    if len(kinds) > 1:
        raise InputError("Give either lines of text or lists of words, not both.")
    return path


def _build(path: Path, folder: Path, language: str | None, usual: str, tokenized: bool, longest: int) -> str:
    """Write the dataset. Its language is that which the sentences carry, the user's, that they are in, or `usual`."""
    asked = language and HarvestSettings.check({"language": language.lower()}).language
    # A pipe can be read only once.
    sample = list(read_text(path, "en", tokenized=True, sample=_SAMPLE)) if path.is_file() and not asked else []
    carried = sample[0].language if sample else None
    language = asked or carried or identify([word for sentence in sample for word in sentence.words]) or usual
    build_dataset(read_text(path, language, tokenized=tokenized), folder, max_words=longest)
    dataset = Dataset(folder)
    if asked and dataset.language not in (None, asked):
        raise InputError(f"The sentences in {path} were harvested in the language '{dataset.language}', not '{asked}'.")
    return dataset.language or language


def _with_start(given: Mapping[str, Any], start: Start) -> dict[str, Any]:
    """A grammar goes on with its own sizes, and by its own recipe unless another is named or that one is retired."""
    folder, sizes = given["start_from"], start.settings.model_dump()
    if other := [key for key, value in given.get("grammar", {}).items() if sizes.get(key) != value]:
        raise InputError(f"{folder} has grammar.{other[0]} {sizes.get(other[0])}, and a grammar keeps its sizes.")
    # No code may run that the user did not name.
    if is_users(sizes["family"]):
        del sizes["family"]
    # A kept stage has its record in the folder of its run.
    run = Path(folder).parents[1] if Path(folder).parent.name == KEPT else Path(folder)
    recipe = read_run(run / RUN)["settings"]["recipe"] if current(run, RUN).exists() else start.recipe
    return overlay({"recipe": recipe} if recipe in RECIPES else {}, {"grammar": sizes}, given)


def _fitted(given: Mapping[str, Any], begun: Sequence[Path]) -> TrainingSettings:
    """The settings that the user gave, laid over the recipe that suits them, in the edition of any run `begun`."""
    # Who asks for z asks for the paper's model, since the default recipe has none.
    grammar = given.get("grammar", {})
    recipe = "released" if grammar.get("language_model") or grammar.get("latent_size") else DEFAULT_RECIPE
    settings = TrainingSettings.check(in_edition_of(begun, overlay({"recipe": recipe}, given)))
    if grammar.get("latent_size") and settings.grammar.family in FACTORED:
        family = settings.grammar.family
        raise InputError(f"The {family} family has no z. For a latent_size, set grammar.family to compound.")
    return settings
