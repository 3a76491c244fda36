"""A whole training run: from a dataset to a saved grammar and the record of how it was made."""

import logging
from collections.abc import Sequence
from dataclasses import replace as changed
from pathlib import Path
from typing import Any

import numpy as np

from vidgram.base.errors import InputError
from vidgram.base.files import read_record, write_record
from vidgram.base.swap import current, swap_files
from vidgram.datasets.dataset import Dataset
from vidgram.grammar.parser import Parser, load_parser
from vidgram.grammar.saved import load_grammar, save_grammar
from vidgram.matching.settings import MatcherSettings
from vidgram.neural.compute import ComputeSettings
from vidgram.neural.hardware import Hardware, choose, tune_process
from vidgram.recipes.ancestry import INHERITED, chosen_on
from vidgram.recipes.assessment import assess, collapse
from vidgram.recipes.development import KEPT, Watch, discard, hand_over
from vidgram.recipes.learner import GrammarLearner
from vidgram.recipes.memory import require_memory
from vidgram.recipes.records import RUN
from vidgram.recipes.remedies import remedies
from vidgram.recipes.settings import RUN_VERSION, TrainingSettings
from vidgram.recipes.task import Task, training_size
from vidgram.training.batches import ClipSource, words_of
from vidgram.training.checkpoints import Checkpoint
from vidgram.training.fit import fit
from vidgram.training.folder import sole_trainer
from vidgram.training.identity import digest

TEACHER = "teacher.json"

_COMPARED = 2000
"""The sentences on which the likelihoods of the voting grammars are compared."""

log = logging.getLogger(__name__)


def train(
    dataset: Dataset,
    output: Path,
    settings: TrainingSettings,
    compute: ComputeSettings,
    *,
    seed: int,
    sentences: int | None = None,
    language: str = "en",
    matcher: MatcherSettings | None = None,
    clips: Sequence[ClipSource] = (),
    phrases: Path | None = None,
    teachers: Sequence[Path] = (),
    replace: bool = False,
    again: bool = False,
    depends_on: Sequence[str] = (),
) -> None:
    """Train on the leading `sentences` of `dataset`, resuming from a checkpoint in `output` if there is one.

    Args:
        teachers: the folders that `train_teacher` wrote for these settings.
        replace: go on although `output` holds another run. Its grammar stays until the new one is whole.
        again: train although this very run has finished there.
        depends_on: digests of the code and weights that the settings only name.
    """
    if len(teachers) != settings.focus.teachers:
        raise ValueError(f"These settings need {settings.focus.teachers} teachers, not {len(teachers)}.")
    taught = [read_record(current(folder, TEACHER), "teacher", RUN_VERSION) for folder in teachers]
    size, digests = training_size(dataset, settings, sentences), [teacher["digest"] for teacher in taught]
    task = Task(dataset, settings, compute, seed, size, language, digests, matcher, clips, phrases, depends_on)
    tune_process()
    hardware = choose(compute.device, compute.precision)
    require_memory(task, hardware)
    with sole_trainer(output):
        if task.is_finished_in(output, replace) and not again:
            log.info("The grammar in %s is trained already.", output)
            return
        chosen = _likeliest(task, teachers, hardware)
        checkpoint = Checkpoint(output, task.identity(**chosen))
        checkpoint.claim(replace)
        warm = teachers[chosen["started_from_teacher"]] if chosen else None
        parser, findings = _fit_without_collapse(task, teachers, warm, hardware, checkpoint)
        record = task.given | chosen | findings
        record |= {"depends_on": list(depends_on), "teachers_seconds": sum(teacher["seconds"] for teacher in taught)}
        if settings.start_from:
            record[INHERITED] = chosen_on(Path(settings.start_from))
        with swap_files(output) as new:
            write_record(new / RUN, "run", RUN_VERSION, record)
            _save(parser, new)
        hand_over(_stages(checkpoint), settings.development.keep)
        checkpoint.remove()


def _likeliest(task: Task, teachers: Sequence[Path], hardware: Hardware) -> dict[str, int]:
    """For a warm start, the voting grammar that gives the text the highest probability. It needs no tree."""
    if task.start or not (teachers and task.settings.focus.warm_start):
        return {}
    sentences = words_of(task.dataset, task.used[:_COMPARED])
    parsers = (load_parser(folder, hardware, task.settings.grammar.family) for folder in teachers)
    return {"started_from_teacher": int(np.argmax([sum(parser.log_probabilities(sentences)) for parser in parsers]))}


def _fit_without_collapse(
    task: Task, teachers: Sequence[Path], warm: Path | None, hardware: Hardware, checkpoint: Checkpoint
) -> tuple[Parser, dict[str, Any]]:
    """A recipe that votes begins again when its grammar collapses. For the paper's, a collapse is the finding."""
    attempts, seconds = [("", task.settings), *remedies(task.settings)], 0.0
    while True:
        remedy, settings = attempts[checkpoint.attempt]
        if remedy:
            log.info("%s", remedy)
        start = Path(settings.start_from) if settings.start_from else warm if settings.focus.warm_start else None
        parser, findings = _fit(changed(task, settings=settings), teachers, start, hardware, checkpoint)
        findings |= assess(parser, task.dataset, task.sentences)
        findings["seconds"] = seconds = seconds + findings["seconds"]
        if side := collapse(findings, task.dataset):
            log.warning("This grammar has collapsed: its spans are nearly all those of %s-branching.", side)
        if not side or len(attempts) == 1:
            break
        discard(_stages(checkpoint))
        checkpoint.attempt += 1
        if checkpoint.attempt == len(attempts):
            checkpoint.remove()
            raise InputError(
                f"The grammar collapsed to {side}-branching in each of {len(attempts)} attempts, so none was saved. "
                "It needs more text, or more varied text. The recipe `released` saves its grammar whatever it is like."
            )
    if checkpoint.attempt:
        findings["remedies"] = [remedy for remedy, _ in attempts[1 : checkpoint.attempt + 1]]
        findings["prior"] = ", and a ".join(settings.priors())
    return parser, findings


def _fit(
    task: Task, teachers: Sequence[Path], start: Path | None, hardware: Hardware, checkpoint: Checkpoint
) -> tuple[Parser, dict[str, Any]]:
    log.info("Training on %d sentences.", len(task.used))
    if too_long := task.leading - len(task.used):
        log.info("Skipped %d sentences of more than %d words.", too_long, task.max_words)
    settings, learner = task.settings, GrammarLearner(task, teachers, start, hardware)
    grammar, watch = learner.model.grammar, None
    parser = Parser(grammar, task.vocabulary, task.language, hardware, settings.decoder)
    if settings.development.is_on:
        sentences, trees = task.development_sentences(), task.development_trees
        watch = Watch(settings.development, parser, sentences, trees, _stages(checkpoint), lambda to: _save(parser, to))
    findings = fit(learner, checkpoint, task.compute, hardware, seed=task.seed, after_step=watch)
    findings["seconds"] += learner.vote_seconds
    findings |= {"teacher_scores": learner.teacher_scores} if learner.teacher_scores else {}
    if watch and settings.development.choice != "last":
        findings["chosen_step"] = step = watch.chosen(findings["development"])
        grammar.load_state_dict(load_grammar(watch.stage(step), allow_code=settings.grammar.family)[0].state_dict())
    return parser, findings | {"too_long": too_long, "max_words": task.max_words, "epochs": learner.epochs}


def _stages(checkpoint: Checkpoint) -> Path:
    return checkpoint.path.with_name(f"{KEPT}-unfinished-{digest(checkpoint.identity.values)[:8]}")


def _save(parser: Parser, folder: Path) -> None:
    save_grammar(folder, parser.grammar, parser.vocabulary, parser.language, parser.decoder)
