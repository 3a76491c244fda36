"""A whole training run: from a dataset to a saved grammar and the record of how it was made."""

import logging
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import torch

from vidgram.corpus.dataset import Dataset
from vidgram.corpus.vocabulary import Vocabulary
from vidgram.errors import InputError
from vidgram.files import write_record
from vidgram.grammar.compound import CompoundPCFG
from vidgram.grammar.saved import GRAMMAR, save_grammar
from vidgram.hardware import choose, tune_process
from vidgram.matching.matcher import Matcher
from vidgram.matching.settings import MatcherSettings
from vidgram.matching.spans import SpanContext
from vidgram.training.batches import Batcher, ClipSource
from vidgram.training.folder import CHECKPOINT, digest, sole_trainer, versions
from vidgram.training.loop import run_epochs
from vidgram.training.settings import RUN_VERSION, ComputeSettings, TrainingSettings
from vidgram.training.step import GraphedStep, Model, Step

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
) -> None:
    """Train on the leading `sentences` of `dataset`, resuming from a checkpoint in `output` if there is one.

    The vocabulary is counted on the whole dataset, so that one serves every scale.
    """
    sentences = sentences or len(dataset)
    if sentences > len(dataset):
        raise InputError(f"This scale needs {sentences:,} sentences, and the corpus has {len(dataset):,}.")
    tune_process()
    hardware = choose(compute.device, compute.precision)
    vocabulary = Vocabulary.commonest(dataset.counts, settings.grammar.vocabulary_size)
    identity = {
        "settings": settings.model_dump(),
        "matcher": matcher and matcher.model_dump(),
        "seed": seed,
        "sentences": sentences,
        "data_digest": digest([dataset.digest(sentences), vocabulary.words, [source.digest for source in clips]]),
    }

    # The grammar is built first, so that all three models start from the same one for a seed.
    torch.manual_seed(seed)
    model = Model(CompoundPCFG(len(vocabulary), settings.grammar))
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
    step = Step(model.to(hardware.device), settings, hardware.products)
    graphed = hardware.device.type == "cuda" and compute.cuda_graphs
    take_step = GraphedStep(step) if graphed else step
    batcher = Batcher(dataset, vocabulary, hardware.device, padded=graphed, matcher=model.matcher, clips=clips)
    parameters = sum(parameter.numel() for parameter in model.parameters())
    log.info("Training %d parameters on %d sentences: %s", parameters, sentences, hardware.describe())

    with sole_trainer(output):
        progress = run_epochs(
            lambda indices: take_step(batcher(indices)),
            step,
            sentences=sentences,
            seed=seed,
            checkpoint=output / CHECKPOINT,
            digest=digest([identity, compute.precision]),
            checkpoint_every=compute.checkpoint_every,
            machine=hardware.describe(),
        )
        record = identity | {"parameters": parameters, "versions": versions()} | hardware.describe()
        # The grammar's description goes first and returns last, so old and new files never pass for one run.
        (output / GRAMMAR).unlink(missing_ok=True)
        write_record(output / "run.json", "run", RUN_VERSION, record | asdict(progress))
        save_grammar(output, model.grammar, vocabulary, language)
        (output / CHECKPOINT).unlink(missing_ok=True)
