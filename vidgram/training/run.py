"""A whole training run: from a dataset to a saved grammar and the record of how it was made."""

import logging
import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch

import vidgram
from vidgram.corpus.dataset import Dataset
from vidgram.corpus.vocabulary import Vocabulary
from vidgram.errors import InputError
from vidgram.files import read_record, write_record
from vidgram.grammar.compound import CompoundPCFG
from vidgram.grammar.language_model import SentenceEmbedder
from vidgram.grammar.parser import Parser
from vidgram.grammar.saved import GRAMMAR, load_grammar, save_grammar
from vidgram.hardware import Hardware, choose, tune_process
from vidgram.matching.matcher import Matcher
from vidgram.matching.settings import MatcherSettings
from vidgram.matching.spans import SpanContext
from vidgram.swap import current, swap_files
from vidgram.training.assessment import assess, collapse
from vidgram.training.batches import Batcher, ClipSource, ShuffledClips, batches_by_length, short_enough, words_of
from vidgram.training.checkpoints import Checkpoint
from vidgram.training.folder import sole_trainer, versions
from vidgram.training.identity import Identity, digest
from vidgram.training.loop import run_epochs
from vidgram.training.memory import require_memory
from vidgram.training.recipes import remedies
from vidgram.training.records import RUN, read_run
from vidgram.training.settings import RUN_VERSION, ComputeSettings, TrainingSettings
from vidgram.training.step import GraphedStep, Model, Step, summarise
from vidgram.training.vote import Vote, ending_scores, likeliest

TEACHER = "teacher.json"

_COMPARED = 2000
"""The sentences on which the teachers' likelihoods are compared."""
_MEASURED = 100
"""The sentences on which a focused run measures its likelihood for the learning curve."""

log = logging.getLogger(__name__)


def training_size(dataset: Dataset, settings: TrainingSettings, scale: int | None) -> int:
    """How many leading sentences are left of a scale, or of all, once some are held out."""
    scale = scale or len(dataset)
    if scale > len(dataset):
        raise InputError(f"This scale needs {scale:,} sentences, and the corpus has {len(dataset):,}.")
    return max(1, scale - math.ceil(scale * settings.held_out))


@dataclass(frozen=True)
class Task:
    """What a run is to learn, from what."""

    dataset: Dataset
    settings: TrainingSettings
    compute: ComputeSettings
    seed: int
    sentences: int
    language: str
    teachers: Sequence[str] = ()
    """Their digests."""
    matcher: MatcherSettings | None = None
    clips: Sequence[ClipSource] = ()
    phrases: Path | None = None
    depends_on: Sequence[str] = ()

    @cached_property
    def vocabulary(self) -> Vocabulary:
        """Counted on the whole dataset, so that one serves every scale."""
        return Vocabulary.commonest(self.dataset.counts, self.settings.grammar.vocabulary_size)

    @cached_property
    def given(self) -> dict[str, Any]:
        """What `run.json` says of the task."""
        data = [self.dataset.digest(self.sentences), self.vocabulary.words, [source.digest for source in self.clips]]
        return {
            "settings": self.settings.identity(),
            "matcher": self.matcher and self.matcher.identity(),
            "seed": self.seed,
            "sentences": self.sentences,
            "data_digest": digest(data),
            "teachers": list(self.teachers),
        }

    def identity(self, **chosen: int) -> Identity:
        values = _deciding(self.given | {"depends_on": self.depends_on, "language": self.language})
        precision = self.compute.precision
        return Identity(values | {"precision": precision}, digest([self.given | chosen, precision]))

    def is_finished_in(self, folder: Path, replace: bool) -> bool:
        """Whether the folder holds this task's grammar. Unless `replace`, it may hold no other."""
        if not current(folder, GRAMMAR).exists():
            return False
        try:
            run, language = read_run(folder / RUN), load_grammar(folder)[2]
            precision = "auto" if self.compute.precision == "auto" else run["precision"]
            differences = self.identity().differences(
                _deciding(run | {"language": language}) | {"precision": precision}
            )
        except (InputError, FileNotFoundError):
            differences = "it is damaged, or has no record of its training"
        if differences and not replace:
            raise InputError(
                f"{folder} holds another finished grammar: {differences}. Name a new folder, or add --force."
            )
        return not differences


def _deciding(run: dict[str, Any]) -> dict[str, Any]:
    """The part of a run's record that decides its grammar."""
    settings = TrainingSettings.check(run["settings"]).deciding(matched=bool(run["matcher"]))
    kept = {key: run[key] for key in ("matcher", "seed", "sentences", "data_digest", "teachers", "language")}
    return {"settings": settings.identity(), **kept, "depends_on": list(run.get("depends_on", ()))}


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
    require_memory(dataset, size, len(task.vocabulary), settings, hardware)
    with sole_trainer(output):
        if task.is_finished_in(output, replace) and not again:
            log.info("The grammar in %s is trained already.", output)
            return
        chosen = _starting_teacher(task, teachers, hardware)
        checkpoint = Checkpoint(output, task.identity(**chosen))
        checkpoint.claim(replace)
        grammar, findings = _fit_without_collapse(task, teachers, chosen, hardware, checkpoint)
        record = task.given | chosen | findings | hardware.describe() | {"versions": versions()}
        record |= {"depends_on": list(depends_on), "teachers_seconds": sum(teacher["seconds"] for teacher in taught)}
        with swap_files(output) as new:
            write_record(new / RUN, "run", RUN_VERSION, record)
            save_grammar(new, grammar, task.vocabulary, language, settings.decoder)
        checkpoint.remove()


def _used(task: Task) -> tuple[np.ndarray, int]:
    """The numbers of the sentences to train on, and how many leading ones they are taken from."""
    count = min(task.sentences, task.settings.focus.sentences) if task.teachers else task.sentences
    return short_enough(task.dataset, count, task.settings.max_words), count


def _starting_teacher(task: Task, teachers: Sequence[Path], hardware: Hardware) -> dict[str, int]:
    if not (teachers and task.settings.focus.warm_start):
        return {}
    parsers = [vidgram.load(folder, device=hardware.device.type, precision=hardware.precision) for folder in teachers]
    return {"started_from_teacher": likeliest(parsers, words_of(task.dataset, _used(task)[0][:_COMPARED]))}


def _fit_without_collapse(
    task: Task, teachers: Sequence[Path], chosen: dict[str, int], hardware: Hardware, checkpoint: Checkpoint
) -> tuple[CompoundPCFG, dict[str, Any]]:
    """A recipe that votes begins again when its grammar collapses. For the paper's, a collapse is the finding."""
    attempts, seconds = [("", task.settings), *remedies(task.settings)], 0.0
    while True:
        settings = attempts[checkpoint.attempt][1]
        start = teachers[chosen["started_from_teacher"]] if chosen and settings.focus.warm_start else None
        grammar, findings = _fit(replace(task, settings=settings), teachers, start, hardware, checkpoint)
        parser = Parser(grammar.eval(), task.vocabulary, task.language, hardware, settings.decoder)
        findings |= assess(parser, task.dataset, task.sentences)
        findings["seconds"] = seconds = seconds + findings["seconds"]
        if not (side := collapse(findings, task.dataset, task.sentences)):
            break
        log.warning("This grammar has collapsed: its spans are nearly all those of %s-branching.", side)
        if not teachers:
            break
        checkpoint.attempt += 1
        if checkpoint.attempt == len(attempts):
            checkpoint.remove()
            raise InputError(
                f"The grammar collapsed to {side}-branching in each of {len(attempts)} attempts, so none was saved. "
                "It needs more text, or more varied text. The recipe `released` saves its grammar whatever it is like."
            )
        log.info("%s", attempts[checkpoint.attempt][0])
    if checkpoint.attempt:
        findings["remedies"] = [remedy for remedy, _ in attempts[1 : checkpoint.attempt + 1]]
        findings["prior"] = " and a ".join(settings.priors())
    return grammar, findings


def _fit(
    task: Task, teachers: Sequence[Path], start: Path | None, hardware: Hardware, checkpoint: Checkpoint
) -> tuple[CompoundPCFG, dict[str, Any]]:
    dataset, settings, vocabulary, seed, clips = task.dataset, task.settings, task.vocabulary, task.seed, task.clips
    (used, count), vote = _used(task), None
    if teachers:
        vote = Vote(dataset, used, teachers, ending_scores(dataset, vocabulary, task.sentences), settings.focus)
    if settings.shuffled_videos:
        clips = [ShuffledClips(source, count, seed) for source in clips]
    weights = settings.grammar.language_model
    embedder = SentenceEmbedder(weights, hardware) if weights else None

    # The grammar is built first, so that all three models start from the same one for a seed.
    torch.manual_seed(seed)
    model = Model(CompoundPCFG(len(vocabulary), settings.grammar, embedder.width if embedder else 0))
    if start:
        model.grammar.load_state_dict(load_grammar(start)[0].state_dict())
    if task.matcher:
        context = SpanContext(
            words=dataset.words,
            vocabulary=vocabulary,
            labels=settings.grammar.nonterminals,
            matching=settings.matching,
            hardware=hardware,
            phrases=task.phrases,
        )
        model.matcher = Matcher(task.matcher, context, [source.width for source in clips])
    # Batches by length are made once, and the loop shuffles them whole.
    ready = batches_by_length(dataset, used, settings.batch_size, seed) if settings.batches == "by-length" else []
    shuffled = settings.model_copy(update={"batch_size": 1}) if ready else settings
    step = Step(model.to(hardware.device), shuffled, hardware.products)
    graphed = hardware.device.type == "cuda" and task.compute.cuda_graphs
    take_step = GraphedStep(step) if graphed else step
    batcher = Batcher(
        dataset,
        vocabulary,
        hardware.device,
        padded=graphed,
        matcher=model.matcher,
        clips=clips,
        embedder=embedder,
        vote=vote,
    )
    parameters = sum(parameter.numel() for parameter in model.parameters())
    log.info("Training %d parameters on %d sentences: %s", parameters, len(used), hardware.describe())
    if too_long := count - len(used):
        log.info("Skipped %d sentences of more than %d words.", too_long, settings.max_words)

    def learn(items: np.ndarray) -> None:
        take_step(batcher(ready[items[0]] if ready else used[items]))

    def summarise_point(totals: dict[str, float]) -> tuple[dict[str, float], str]:
        if not vote:
            return summarise(totals)
        plain = Batcher(dataset, vocabulary, hardware.device, padded=False, embedder=embedder)
        return summarise(totals, model.nats_per_word(plain(used[:: -(-len(used) // _MEASURED)]), hardware.products))

    progress = run_epochs(
        learn,
        step,
        sentences=len(ready) or len(used),
        seed=seed,
        checkpoint=checkpoint,
        checkpoint_every=task.compute.checkpoint_every,
        machine=hardware.describe(),
        summarise=summarise_point,
    )
    return model.grammar, {"too_long": too_long, "parameters": parameters} | asdict(progress)
