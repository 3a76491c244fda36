"""The work that is timed: optimiser steps on generated sentences and features of the paper's sizes."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch

from vidgram.datasets.dataset import Dataset, build_dataset
from vidgram.grammar.family import new_grammar
from vidgram.grammar.settings import GrammarSettings
from vidgram.matching.matcher import Matcher
from vidgram.matching.settings import MatcherSettings, SpanEncoderSettings
from vidgram.matching.spans import SpanContext
from vidgram.neural.hardware import Hardware
from vidgram.recipes.settings import TrainingSettings
from vidgram.text.sentences import Sentence
from vidgram.text.vocabulary import Vocabulary
from vidgram.training.batches import Batcher
from vidgram.training.step import GraphedStep, Model, Step

MIL_NCE_WORDS = 66_250
MATCHERS = {
    "ptc-pcfg": MatcherSettings(
        span_encoder=SpanEncoderSettings(kind="mil-nce", label="MIL-NCE"),
        video_head="linear",
        similarity="dot",
    ),
    "mmc-pcfg": MatcherSettings(
        span_encoder=SpanEncoderSettings(kind="lstm", label="LSTM"),
        video_head="transformer",
        similarity="gated",
    ),
}
WIDTHS = {"ptc-pcfg": [1024], "mmc-pcfg": [1000, 1000, 400, 359, 512, 365, 300, 512]}


@dataclass(frozen=True)
class Size:
    batch: int = 32
    nonterminals: int = 30
    words: int = 20_000
    family: str = "compound"
    symbol_size: int = 256
    length: int | None = None
    """Of every sentence. By default lengths are log-normal, from 2 to 39 with a mean near 12.5."""

    @property
    def training(self) -> TrainingSettings:
        grammar = GrammarSettings(
            family=self.family,
            symbol_size=self.symbol_size,
            nonterminals=self.nonterminals,
            preterminals=2 * self.nonterminals,
            vocabulary_size=self.words,
        )
        return TrainingSettings(grammar=grammar, batch_size=self.batch)


class RandomClips:
    digest = "random"

    def __init__(self, width: int) -> None:
        self.width = width
        self.rows = np.random.default_rng(width).standard_normal((256, 8, width), np.float32)

    def __getitem__(self, indices: np.ndarray) -> np.ndarray:
        return self.rows[indices % len(self.rows)]


class Workload:
    """4,096 sentences of words drawn by Zipf's law. Every contender takes the same batches of them."""

    def __init__(self, size: Size) -> None:
        self._scratch = TemporaryDirectory()
        folder = Path(self._scratch.name, "dataset")
        rng = np.random.default_rng(0)
        lengths = rng.lognormal(2.39, 0.6, 8192).round().astype(int)
        lengths = np.full(4096, size.length) if size.length else lengths[(lengths >= 2) & (lengths <= 39)][:4096]
        self.size, self.vocabulary = size, Vocabulary([f"w{index}" for index in range(size.words + 1)])
        odds = 1 / np.arange(1, size.words + 2)
        words = rng.choice(self.vocabulary.words, lengths.sum(), p=odds / odds.sum())
        self.sentences = [tuple(part.tolist()) for part in np.split(words, lengths.cumsum()[:-1])]
        build_dataset((Sentence(str(i), "", None, None, words) for i, words in enumerate(self.sentences)), folder)
        self.dataset = Dataset(folder)

    def indices(self, batch: int) -> np.ndarray:
        return np.arange(batch * self.size.batch, (batch + 1) * self.size.batch) % len(self.dataset)

    def model(self, name: str, hardware: Hardware) -> Model:
        torch.manual_seed(0)
        settings = self.size.training
        model = Model(new_grammar(len(self.vocabulary), settings.grammar))
        if name in MATCHERS:
            spare = [f"w{index}" for index in range(len(self.vocabulary), MIL_NCE_WORDS)]
            context = SpanContext(
                words=self.dataset.words,
                vocabulary=Vocabulary([*self.vocabulary.words, *(spare if name == "ptc-pcfg" else [])]),
                labels=self.size.nonterminals,
                matching=settings.matching,
                hardware=hardware,
            )
            model.matcher = Matcher(MATCHERS[name], context, WIDTHS[name])
        return model.to(hardware.device)

    def stepper(self, name: str, hardware: Hardware) -> Callable[[int], None]:
        """A function of the batch's number that does what `vidgram train` does, making the batch included."""
        model, graphed = self.model(name, hardware), hardware.device.type == "cuda"
        step = Step(model, self.size.training, hardware.products)
        take_step = GraphedStep(step) if graphed else step
        clips = [RandomClips(width) for width in WIDTHS.get(name, [])]
        batcher = Batcher(
            self.dataset,
            self.vocabulary,
            hardware.device,
            padded=graphed,
            objectives=model.every_objective(),
            clips=clips,
        )
        return lambda batch: take_step(batcher(self.indices(batch)))
