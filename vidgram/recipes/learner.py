"""Joining a family, objectives and the teachers' vote into what `fit` trains."""

import math

import numpy as np
import torch

from vidgram.base.plugins import build, find_class
from vidgram.grammar.family import new_grammar
from vidgram.grammar.language_model import SentenceEmbedder
from vidgram.matching.matcher import Matcher
from vidgram.matching.spans import SpanContext
from vidgram.neural.hardware import Hardware
from vidgram.recipes.settings import MAX_EPOCHS
from vidgram.recipes.task import Task
from vidgram.teachers.vote import Vote
from vidgram.training.adam import falling
from vidgram.training.batches import PADDING_STEP, Batcher, batches_by_length
from vidgram.training.objective import Context, Objective
from vidgram.training.step import GraphedStep, Model, Step
from vidgram.training.streams import Streams

_MEASURED = 100
"""The sentences on which a focused run measures its likelihood for the learning curve."""


class GrammarLearner:
    """An item is a sentence, or a whole batch where batches go by length: those are made once, and shuffled whole."""

    def __init__(self, task: Task, vote: Vote | None, hardware: Hardware) -> None:
        dataset, settings, self.used = task.dataset, task.settings, task.used
        weights = settings.grammar.language_model
        self.embedder = embedder = SentenceEmbedder(weights, hardware) if weights else None
        self.model = _model(task, embedder.width if embedder else 0, hardware).to(hardware.device)

        is_by_length = settings.batches == "by-length"
        self._ready = batches_by_length(dataset, self.used, settings.batch_size, task.seed) if is_by_length else []
        self.items, self.batch_size = (len(self._ready), 1) if is_by_length else (len(self.used), settings.batch_size)
        wanted = math.ceil(settings.min_steps / math.ceil(self.items / self.batch_size))
        self.epochs = max(settings.epochs, min(wanted, MAX_EPOCHS))
        self._steps, self._settings = self.epochs * math.ceil(self.items / self.batch_size), settings
        self._taken: int | None = None
        self._vote = vote

        step = Step(self.model, settings, hardware.products)
        self.optimiser, self.totals, self.names = step.optimiser, step.totals, step.names
        # A replayed graph would skip what a user's part reads on the host.
        graphed = hardware.device.type == "cuda" and task.compute.cuda_graphs and not settings.own_code()
        self.step, self._products = GraphedStep(step) if graphed else step, hardware.products
        self._batcher = Batcher(
            dataset,
            task.vocabulary,
            hardware.device,
            padded=graphed,
            # Batches by length come round again as they are, so each length can have a graph of its own.
            padding_step=1 if is_by_length else PADDING_STEP,
            objectives=self.model.every_objective(),
            clips=task.shown_clips if self.model.every_objective() else (),
            embedder=embedder,
            scores=self._voted if vote else None,
        )
        self._plain = Batcher(dataset, task.vocabulary, hardware.device, padded=False, embedder=embedder)

    def __call__(self, items: np.ndarray) -> None:
        if self._taken is None:
            # Asked once, after any checkpoint has been restored, since a GPU must finish its work to answer.
            self._taken = self.optimiser.steps
        if decay := self._settings.decay:
            self.optimiser.rate.fill_(self._settings.learning_rate * falling(self._taken / self._steps, decay))
        self.model.streams.begin(self._taken, self.totals.device)
        self._taken += 1
        self.step(self._batcher(self._ready[items[0]] if self._ready else self.used[items]))

    def _voted(self, numbers: np.ndarray, length: int) -> np.ndarray:
        assert self._vote and self._taken
        return self._vote.scores(numbers, length, done=(self._taken - 1) / self._steps)

    def summarise(self, totals: dict[str, float]) -> tuple[dict[str, float], str]:
        point = {"nats_per_word": (totals["reconstruction"] + totals["kl"]) / totals["words"]}
        if self._batcher.scores:
            # With the vote's scores in it, the loss is no likelihood.
            point["focused_nats_per_word"] = point["nats_per_word"]
            sample = self._plain(self.used[:: math.ceil(len(self.used) / _MEASURED)])
            point["nats_per_word"] = self.model.nats_per_word(sample, self._products)
        point |= {
            name: totals[name] / totals["sentences"] for name in ("kl", "matching", "objectives") if name in totals
        }
        point["gradient_norm"] = totals["gradient_norm"] / totals["steps"]
        parts = {"kl": ", KL {:.2f}", "matching": ", matching {:.3f}", "objectives": ", objectives {:.3f}"}
        rest = "".join(text.format(point[name]) for name, text in parts.items() if point.get(name))
        return point, f"{point['nats_per_word']:.3f} nats a word{rest}"


def _model(task: Task, embedding_width: int, hardware: Hardware) -> Model:
    settings, words, widths = task.settings, task.dataset.words, [source.width for source in task.clips]
    # The grammar is built first, so that all models start from the same one for a seed.
    torch.manual_seed(task.seed)
    streams = Streams(task.seed)
    grammar = new_grammar(len(task.vocabulary), settings.grammar, embedding_width)
    if task.start:
        task.start.load_into(grammar)
    # Building a part leaves the draws of z as they were, so that at weight 0 it changes nothing.
    matcher = None
    if task.matcher:
        spans = SpanContext(
            words=words,
            vocabulary=task.vocabulary,
            labels=grammar.labels,
            matching=settings.matching,
            hardware=hardware,
            phrases=task.phrases,
        )
        with streams.of("new matcher"):
            matcher = Matcher(task.matcher, spans, widths)
    context = Context(words=words, vocabulary=task.vocabulary, labels=grammar.labels, widths=widths)
    objectives = []
    for name, entry in settings.objectives.items():
        with streams.of(f"new {name}"):
            kind = find_class(entry.kind or name, {}, Objective)
            objectives.append((entry.weight, build(kind, context, options=entry.options)))
    return Model(grammar, matcher, objectives, streams)
