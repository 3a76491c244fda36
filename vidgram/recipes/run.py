"""A whole training run: from a dataset and its teachers' scores to a saved grammar and the record of how it was made.

Nothing here asks whether the run has finished before. A study's ledger decides that, or else the command line.
"""

import json
import logging
import shutil
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from vidgram.base.digests import digest_of
from vidgram.base.errors import InputError
from vidgram.base.files import swap_files, write_record
from vidgram.base.run_files import RUN
from vidgram.grammar.parser import Parser
from vidgram.grammar.probe import ProbedEncoder
from vidgram.grammar.saved import load_grammar, save_grammar
from vidgram.neural.hardware import Hardware, choose, tune_process
from vidgram.recipes import pretrained
from vidgram.recipes.ancestry import INHERITED, chosen_on
from vidgram.recipes.assessment import assess, collapse
from vidgram.recipes.development import KEPT, Watch, hand_over
from vidgram.recipes.learner import GrammarLearner
from vidgram.recipes.memory import require_memory
from vidgram.recipes.remedies import remedies
from vidgram.recipes.retrieval import held_out_retrieval
from vidgram.recipes.settings import RUN_VERSION
from vidgram.recipes.task import Task
from vidgram.recipes.teaching import lesson_digest, teach
from vidgram.teachers.store import SpanScores
from vidgram.teachers.teacher import gives_marginals
from vidgram.teachers.vote import Vote, Voter
from vidgram.training.checkpoints import Checkpoint, read_metadata
from vidgram.training.fit import fit
from vidgram.training.folder import sole_trainer

_OWN_TEACHERS = ".teachers"
"""The folder, inside that of a run, of the scores that the run had to ask for itself."""

log = logging.getLogger(__name__)


def train(task: Task, output: Path, stores: Sequence[Path] = ()) -> None:
    """Train a grammar into the folder `output`, going on from the task's checkpoint if the folder has one.

    A grammar that is there already stays until the new one is whole. Another run's checkpoint is set aside.

    Args:
        stores: folders that `teach` wrote. A teacher whose scores for this task are not among them is asked here.
            If a store is given, such scores are kept in `output` for the next run. Otherwise they are removed.
    """
    tune_process()
    hardware = choose(task.compute.device, task.compute.precision)
    require_memory(task, hardware)
    stored = {SpanScores(folder).lesson: folder for folder in stores}
    with sole_trainer(output):
        # With these, `start_from` can use the checkpoint whatever text it is then given.
        grammar = {"settings": task.settings.grammar.model_dump(), "words": task.vocabulary.words}
        checkpoint = Checkpoint(output, task.identity(), {"grammar": json.dumps(grammar)})
        _claim(checkpoint)
        # This comes first, so that an encoder which cannot be loaded wastes no training.
        started = time.perf_counter()
        encoder = pretrained.probed_encoder(task, hardware)
        seconds = time.perf_counter() - started
        parser, findings = _fit_without_collapse(task, stored, hardware, checkpoint)
        if encoder:
            findings = _join(parser, encoder, task, findings | {"seconds": findings["seconds"] + seconds})
        record = task.given | findings | {"depends_on": list(task.depends_on)}
        if task.settings.start_from:
            record[INHERITED] = chosen_on(Path(task.settings.start_from))
        with swap_files(output) as new:
            write_record(new / RUN, "run", RUN_VERSION, record)
            _save(parser, new)
        hand_over(_stages(checkpoint), task.settings.development.keep)
        checkpoint.remove()
        _remove_own_teachers(task, output, keep_useful=bool(stores))


def _join(parser: Parser, encoder: ProbedEncoder, task: Task, findings: dict[str, Any]) -> dict[str, Any]:
    """Let the encoder teach the parser's grammar, and give it to the parser. Returns the findings about the two."""
    started = time.perf_counter()
    pretrained.teach_grammar(parser.grammar, encoder, task, parser.hardware)
    parser.encoder = encoder
    seconds = findings["seconds"] + time.perf_counter() - started
    return findings | assess(parser, task.dataset, task.sentences) | {"seconds": seconds}


def _remove_own_teachers(task: Task, output: Path, keep_useful: bool) -> None:
    """Remove the scores that the run asked for itself. Those that a remedy for this task would use may be kept."""
    attempts = [replace(task, settings=settings) for _, settings in remedies(task.settings)] if keep_useful else []
    for folder in (output / _OWN_TEACHERS).glob("*"):
        useful = (lesson_digest(attempt, one) for attempt in attempts for one in attempt.settings.voters().values())
        if folder.name not in useful:
            shutil.rmtree(folder)
    with suppress(OSError):
        (output / _OWN_TEACHERS).rmdir()


def _fit_without_collapse(
    task: Task, stored: Mapping[str, Path], hardware: Hardware, checkpoint: Checkpoint
) -> tuple[Parser, dict[str, Any]]:
    """Train, and begin again with a remedy each time that a grammar with teachers collapses to one direction.

    The paper's recipes have no remedies. For them, a collapse is the finding.
    """
    attempts, seconds = [("", task.settings), *remedies(task.settings)], 0.0
    while True:
        remedy, settings = attempts[checkpoint.attempt]
        if remedy:
            log.info("%s", remedy)
        attempt = replace(task, settings=settings)
        parser, findings = _fit(attempt, _scores(attempt, stored, checkpoint.path.parent), hardware, checkpoint)
        findings |= assess(parser, task.dataset, task.sentences)
        findings["seconds"] = seconds = seconds + findings["seconds"]
        side = collapse(findings, task.dataset)
        if side:
            log.warning("This grammar has collapsed: its spans are nearly all those of %s-branching.", side)
        if not side or len(attempts) == 1:
            break
        shutil.rmtree(_stages(checkpoint), ignore_errors=True)
        checkpoint.attempt += 1
        if checkpoint.attempt == len(attempts):
            checkpoint.remove()
            raise InputError(
                f"The grammar collapsed to {side}-branching in each of {len(attempts)} attempts, so none was saved. "
                "It needs more text, or more varied text. The recipe `released` saves its grammar whatever it is like."
            )
    if checkpoint.attempt:
        findings["remedies"] = [remedy for remedy, _ in attempts[1 : checkpoint.attempt + 1]]
    return parser, findings


def _scores(task: Task, stored: Mapping[str, Path], output: Path) -> dict[str, SpanScores]:
    """Each teacher's scores by its name. `stored` has folders by `lesson_digest`, and the rest go into `output`."""
    scores = {}
    for name, teacher in task.settings.voters().items():
        lesson = lesson_digest(task, teacher)
        folder = stored.get(lesson, output / _OWN_TEACHERS / lesson)
        if not folder.exists():
            teach(task, teacher, folder, folder.with_suffix(".resume"))
        scores[name] = SpanScores(folder)
    return scores


def _fit(
    task: Task, scores: Mapping[str, SpanScores], hardware: Hardware, checkpoint: Checkpoint
) -> tuple[Parser, dict[str, Any]]:
    settings, too_long = task.settings, task.leading - len(task.used)
    log.info("Training on %d sentences.", len(task.used))
    if task.leading < task.sentences:
        left_out = task.sentences - task.leading
        log.info("Left out %d sentences, to keep to an even sample of %d (focus.sentences).", left_out, task.leading)
    if too_long:
        log.info("Skipped %d sentences of more than %d words.", too_long, task.max_words)

    voters = [Voter(one.weight, scores[name], gives_marginals(one.declared)) for name, one in settings.voters().items()]
    vote = Vote(task.dataset, voters, settings.focus) if voters else None
    learner = GrammarLearner(task, vote, hardware)
    grammar, watch = learner.model.grammar, None
    parser = Parser(grammar, task.vocabulary, task.language, hardware, settings.decoder)
    if settings.development.is_on:
        sentences, trees = task.development_sentences(), task.development_trees
        watch = Watch(settings.development, parser, sentences, trees, _stages(checkpoint), lambda to: _save(parser, to))
    findings = fit(learner, checkpoint, task.compute, hardware, seed=task.seed, after_step=watch)
    findings |= held_out_retrieval(learner, task, hardware)
    findings["teachers_seconds"] = sum(teacher.seconds for teacher in scores.values())
    findings["prior"] = ", and a ".join(settings.priors({name: teacher.prior for name, teacher in scores.items()}))
    if scores:
        findings["teacher_scores"] = {name: round(teacher.mean, 4) for name, teacher in scores.items()}
    if watch and settings.development.choice != "last":
        findings["chosen_step"] = step = watch.chosen(findings["development"])
        grammar.load_state_dict(load_grammar(watch.stage(step), allow_code=settings.grammar.family)[0].state_dict())
    return parser, findings | {"too_long": too_long, "max_words": task.max_words, "epochs": learner.epochs}


def _stages(checkpoint: Checkpoint) -> Path:
    """The folder in which an unfinished run keeps the grammars that it has measured."""
    return _stages_of(checkpoint.identity.values, checkpoint.path.parent)


def _stages_of(identity: Mapping[str, Any], output: Path) -> Path:
    return output / f"{KEPT}-unfinished-{digest_of(identity)[:8]}"


def _claim(checkpoint: Checkpoint) -> None:
    """A checkpoint of an earlier release may record less of its run, and so have named its stages otherwise."""
    checkpoint.claim()
    recorded = read_metadata(checkpoint.path).get("identity", "{}")
    former = _stages_of(json.loads(recorded), checkpoint.path.parent)
    if former.exists() and not _stages(checkpoint).exists():
        former.rename(_stages(checkpoint))


def _save(parser: Parser, folder: Path) -> None:
    save_grammar(folder, parser.grammar, parser.vocabulary, parser.language, parser.decoder, parser.encoder)
