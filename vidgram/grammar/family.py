"""What every family of grammars gives: for a batch of sentences, a distribution over the binary trees of each.

A table of spans is (batch, length + 1, length + 1). Its entry [b, i, j] is about words[i:j] of sentence b, and only
spans of two words or more count.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor, nn

from vidgram.base.errors import InputError
from vidgram.base.plugins import build, find_class
from vidgram.evaluation.trees import Tree
from vidgram.grammar.layout import Layout
from vidgram.grammar.settings import FAMILIES, GrammarSettings

Analysis = tuple[np.ndarray, np.ndarray]
"""A tree as rows of start, end and nonterminal, parents first, and the preterminal of each word."""


@dataclass(frozen=True)
class Batch:
    """Sentences of two words or more, longest first."""

    layout: Layout
    words: Tensor
    """(batch, length) ids in the grammar's vocabulary. A shorter sentence is padded with any id."""
    lengths: Tensor
    embeddings: Tensor | None = None
    """(batch, width), from LC-PCFG's language model."""
    scores: Tensor | None = None
    """A table of spans. A tree's log probability gains the score of each span that it has."""
    clips: tuple[Tensor, ...] = ()
    """For each of the system's encoders, (batch, rows, width) features."""
    prepared: tuple[tuple[Tensor, ...], ...] = ()
    """What each objective's `prepare` returned."""
    products: torch.dtype = torch.float32
    """The type that large matrix products may have."""
    on_host: bool = False
    """Whether a training step may read its tensors and give sparse gradients, which a CUDA graph rules out."""

    @property
    def tensors(self) -> list[Tensor]:
        given = self.words, self.lengths, self.embeddings, self.scores, *self.clips, *sum(self.prepared, ())
        return [tensor for tensor in given if tensor is not None]

    @property
    def shape(self) -> tuple:
        """Batches of one shape run the same operations, whatever they hold."""
        return self.layout.slots, *(tensor.shape for tensor in self.tensors)


class Forest:
    """All the trees of a batch's sentences, with their probabilities. In training, gradients flow through it."""

    batch: Batch

    @property
    def log_likelihood(self) -> Tensor:
        """(batch,): the log of the sum over each sentence's trees, with the batch's scores in it.

        It may have no second derivative. The marginals, which are its first, have their own gradients.
        """
        raise NotImplementedError

    def span_marginals(self) -> Tensor:
        """A table of spans: the probability that each is a phrase."""
        raise NotImplementedError

    @property
    def penalty(self) -> Tensor:
        """(batch,): what a bound on the likelihood takes off it, such as the KL term of equation 4."""
        return torch.zeros_like(self.log_likelihood)

    def labelled_marginals(self, widest: int) -> Tensor:
        """(spans, labels), packed as `batch.layout` says, for the spans of up to `widest` words."""
        layout = self.batch.layout
        return layout.pack(self.span_marginals())[: sum(layout.sizes[: widest - 1]), None]

    def labels(self) -> tuple[Tensor, Tensor] | None:
        """The likeliest nonterminal of each span, as a table, and preterminal of each word, (batch, length)."""
        return None

    def viterbi(self) -> list[Analysis]:
        """The most probable labelled tree of each sentence."""
        raise InputError("This family of grammars has no Viterbi decoder. Use the decoder minimum-risk.")

    def is_finite(self) -> bool:
        return bool(self.log_likelihood.isfinite().all())


class _Derived(Forest):
    """A marginal is the derivative of the log-likelihood by the span's score."""

    def __init__(self, inside: Callable[[Batch, Tensor], Tensor], batch: Batch) -> None:
        self.batch, self._is_learning = batch, torch.is_grad_enabled()
        side = batch.words.shape[1] + 1
        zeros = torch.zeros(len(batch.words), side, side, device=batch.words.device)
        self._scores = (zeros if batch.scores is None else batch.scores).detach().requires_grad_()
        with torch.enable_grad():
            self._sums = inside(batch, self._scores)

    @property
    def log_likelihood(self) -> Tensor:
        return self._sums

    def span_marginals(self) -> Tensor:
        return self._marginals

    @cached_property
    def _marginals(self) -> Tensor:
        ones, learning = torch.ones_like(self._sums), self._is_learning
        return torch.autograd.grad(self._sums, self._scores, ones, create_graph=learning)[0].triu(2)


class Family(nn.Module):
    """A subclass defines `inside`, or overrides `forward` to give a `Forest` with labels or a Viterbi decoder.

    Its constructor takes the size of the vocabulary, the grammar's settings, and its `options` as keywords.
    """

    labels = 1
    """The last size of `Forest.labelled_marginals`."""
    embedding_width = 0

    def __init__(self, words: int, settings: GrammarSettings) -> None:
        super().__init__()
        self.settings = settings

    def forward(self, batch: Batch) -> Forest:
        return _Derived(self.inside, batch)

    def inside(self, batch: Batch, scores: Tensor) -> Tensor:
        """(batch,): log of the sum, over each sentence's trees, of p(tree, words) times exp(its spans' `scores`)."""
        raise NotImplementedError

    def sample(self, words: Sequence[str], random: np.random.Generator, max_words: int) -> Tree:
        """One sentence over the vocabulary `words`, with its tree."""
        raise InputError("This family of grammars cannot generate sentences.")


@contextmanager
def evaluating(module: nn.Module) -> Iterator[None]:
    """Leave training mode for a moment."""
    was_training = module.training
    module.eval()
    try:
        yield
    finally:
        module.train(was_training)


def new_grammar(words: int, settings: GrammarSettings, embedding_width: int = 0) -> Family:
    """`embedding_width` is that of LC-PCFG's language model."""
    sizes = (words, settings, embedding_width) if embedding_width else (words, settings)
    return build(find_class(settings.family, FAMILIES, Family), *sizes, options=settings.options)
