"""A whole training run: from a dataset to a saved grammar and the record of how it was made."""

import logging
import math
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch

from vidgram.corpus.dataset import Dataset
from vidgram.corpus.vocabulary import Vocabulary
from vidgram.errors import InputError
from vidgram.files import read_record, write_record
from vidgram.grammar.compound import CompoundPCFG
from vidgram.grammar.language_model import SentenceEmbedder
from vidgram.grammar.parser import Parser
from vidgram.grammar.saved import GRAMMAR, load_grammar, save_grammar
from vidgram.hardware import choose, tune_process
from vidgram.matching.matcher import Matcher
from vidgram.matching.settings import MatcherSettings
from vidgram.matching.spans import SpanContext
from vidgram.training.assessment import assess
from vidgram.training.batches import Batcher, ClipSource, ShuffledClips, batches_by_length, short_enough, words_of
from vidgram.training.folder import CHECKPOINT, digest, sole_trainer, versions
from vidgram.training.loop import run_epochs
from vidgram.training.settings import RUN_VERSION, ComputeSettings, TrainingSettings
from vidgram.training.step import GraphedStep, Model, Step
from vidgram.training.vote import Vote, ending_scores, likeliest

TEACHER = "teacher.json"

_COMPARED = 2000
"""The sentences on which the teachers' likelihoods are compared."""

log = logging.getLogger(__name__)


def training_size(dataset: Dataset, settings: TrainingSettings, scale: int | None) -> int:
    """How many leading sentences are left of a scale, or of all, once some are held out."""
    scale = scale or len(dataset)
    if scale > len(dataset):
        raise InputError(f"This scale needs {scale:,} sentences, and the corpus has {len(dataset):,}.")
    return max(1, scale - math.ceil(scale * settings.held_out))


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
) -> None:
    """Train on the leading `sentences` of `dataset`, resuming from a checkpoint in `output` if there is one.

    The vocabulary is counted on the whole dataset, so that one serves every scale. `teachers` are the folders
    that `train_teacher` wrote for these settings.
    """
    if len(teachers) != settings.focus.teachers:
        raise ValueError(f"These settings need {settings.focus.teachers} teachers, not {len(teachers)}.")
    sentences = training_size(dataset, settings, sentences)
    tune_process()
    hardware = choose(compute.device, compute.precision)
    vocabulary = Vocabulary.commonest(dataset.counts, settings.grammar.vocabulary_size)
    taught = [read_record(folder / TEACHER, "teacher", RUN_VERSION) for folder in teachers]
    identity = {
        "settings": settings.model_dump(),
        "matcher": matcher and matcher.model_dump(),
        "seed": seed,
        "sentences": sentences,
        "data_digest": digest([dataset.digest(sentences), vocabulary.words, [source.digest for source in clips]]),
        "teachers": [teacher["digest"] for teacher in taught],
    }
    count = min(sentences, settings.focus.sentences) if teachers else sentences
    used, vote = short_enough(dataset, count, settings.max_words), None
    if teachers:
        vote = Vote(dataset, used, teachers, ending_scores(dataset, vocabulary, sentences), settings.focus)
    if settings.shuffled_videos:
        clips = [ShuffledClips(source, count, seed) for source in clips]
    weights = settings.grammar.language_model
    embedder = SentenceEmbedder(weights, hardware) if weights else None

    # The grammar is built first, so that all three models start from the same one for a seed.
    torch.manual_seed(seed)
    model = Model(CompoundPCFG(len(vocabulary), settings.grammar, embedder.width if embedder else 0))
    if teachers and settings.focus.warm_start:
        parsers = [Parser(load_grammar(folder)[0], vocabulary, language, hardware) for folder in teachers]
        identity["started_from_teacher"] = chosen = likeliest(parsers, words_of(dataset, used[:_COMPARED]))
        model.grammar.load_state_dict(parsers[chosen].grammar.state_dict())
    if matcher:
        context = SpanContext(
            words=dataset.words,
            vocabulary=vocabulary,
            labels=settings.grammar.nonterminals,
            matching=settings.matching,
            hardware=hardware,
            phrases=phrases,
        )
        model.matcher = Matcher(matcher, context, [source.width for source in clips])
    # Batches by length are made once, and the loop shuffles them whole.
    ready = batches_by_length(dataset, used, settings.batch_size, seed) if settings.batches == "by-length" else []
    shuffled = settings.model_copy(update={"batch_size": 1}) if ready else settings
    step = Step(model.to(hardware.device), shuffled, hardware.products)
    graphed = hardware.device.type == "cuda" and compute.cuda_graphs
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

    with sole_trainer(output):
        progress = run_epochs(
            learn,
            step,
            sentences=len(ready) or len(used),
            seed=seed,
            checkpoint=output / CHECKPOINT,
            digest=digest([identity, compute.precision]),
            checkpoint_every=compute.checkpoint_every,
            machine=hardware.describe(),
        )
        record = identity | {"too_long": too_long, "parameters": parameters, "versions": versions()}
        record |= hardware.describe()
        parser = Parser(model.grammar.eval(), vocabulary, language, hardware, settings.decoder)
        record |= assess(parser, dataset, sentences)
        record["teachers_seconds"] = sum(teacher["seconds"] for teacher in taught)
        # The grammar's description goes first and returns last, so old and new files never pass for one run.
        (output / GRAMMAR).unlink(missing_ok=True)
        write_record(output / "run.json", "run", RUN_VERSION, record | asdict(progress))
        save_grammar(output, model.grammar, vocabulary, language, settings.decoder)
        (output / CHECKPOINT).unlink(missing_ok=True)
