"""Parsing with a trained grammar. It needs text only: z is the posterior's mean (equation 15)."""

import logging
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from vidgram.corpus.vocabulary import Vocabulary
from vidgram.errors import InputError
from vidgram.grammar import decode
from vidgram.grammar.compound import CompoundPCFG
from vidgram.grammar.inside import inside
from vidgram.grammar.layout import Layout
from vidgram.grammar.rules import Rules
from vidgram.hardware import Hardware
from vidgram.trees import Span, Tree

MAX_WORDS = 300
"""Time grows with the cube of the length."""

_BATCH_SENTENCES = 64
_BATCH_CELLS = 64 * 40**2

log = logging.getLogger(__name__)

Result = TypeVar("Result")
Analysis = tuple[np.ndarray, np.ndarray]
"""Rows of start, end and nonterminal, and the preterminal of each word."""


@dataclass(frozen=True)
class _Encoded:
    rules: Rules
    kl: Tensor
    lengths: Tensor
    layout: Layout


class Parser:
    """Sentences are lists of words. Those that the grammar reads alike are worked out once."""

    def __init__(self, grammar: CompoundPCFG, vocabulary: Vocabulary, language: str, hardware: Hardware) -> None:
        self.grammar, self.vocabulary, self.language = grammar.to(hardware.device), vocabulary, language
        self.hardware = hardware

    def parse(self, sentences: Sequence[Sequence[str]], decoder: str = "viterbi") -> list[Tree]:
        """The most probable tree, or with `minimum-risk` the one with most expected correct spans.

        Nonterminals are N0, N1, ... and preterminals T0, T1, .... A sentence of under 2 words has no derivation,
        and gets a flat tree without labels. So does one of over 300, with a warning.
        """
        analyse = {"viterbi": self._viterbi, "minimum-risk": self._minimum_risk}.get(decoder)
        if analyse is None:
            raise InputError(f"The decoder is viterbi or minimum-risk, not {decoder!r}.")
        return [
            Tree(tuple(words), ())
            if analysis is None
            else Tree(
                tuple(words),
                tuple(Span(start, end, f"N{label}") for start, end, label in analysis[0].tolist()),
                tuple(f"T{tag}" for tag in analysis[1].tolist()),
            )
            for words, analysis in zip(sentences, self._for_each(sentences, analyse), strict=True)
        ]

    def log_probabilities(self, sentences: Sequence[Sequence[str]]) -> list[float]:
        """Equation 4's bound on log p(sentence), with z at its mean; minus infinity where there is no tree."""

        def bounds(batch: _Encoded) -> list[float]:
            return (inside(batch.rules, batch.lengths, batch.layout).log_likelihood - batch.kl).tolist()

        return [-np.inf if bound is None else bound for bound in self._for_each(sentences, bounds)]

    def _for_each(
        self, sentences: Sequence[Sequence[str]], work: Callable[[_Encoded], Sequence[Result]]
    ) -> list[Result | None]:
        encoded = [tuple(self.vocabulary.encode(words)) for words in sentences]
        for number, ids in enumerate(encoded, 1):
            if len(ids) > MAX_WORDS:
                log.warning("Sentence %d is not parsed: it has over %d words.", number, MAX_WORDS)
        distinct = sorted({ids for ids in encoded if 1 < len(ids) <= MAX_WORDS}, key=lambda ids: (-len(ids), ids))
        results: dict[tuple[int, ...], Result] = {}
        with tqdm(total=len(distinct), unit="sentence", disable=None, delay=2) as bar:
            for batch in _batches(distinct):
                results.update(zip(batch, work(self._encode(batch)), strict=True))
                bar.update(len(batch))
        return [results.get(ids) for ids in encoded]

    @torch.no_grad()
    def _encode(self, batch: list[tuple[int, ...]]) -> _Encoded:
        device, products = self.hardware.device, self.hardware.products
        layout = Layout([len(ids) for ids in batch], device)
        words = torch.tensor([ids + (0,) * (layout.longest - len(ids)) for ids in batch], device=device)
        lengths = torch.tensor(layout.slots, device=device)
        posterior = self.grammar.posterior(words, lengths, layout, products)
        rules = self.grammar.rules(words, posterior.mean, products)
        # The decoders would turn NaN into right-branching trees, which score plausibly.
        if not all(part.isfinite().all() for part in vars(rules).values()):
            raise InputError("This grammar's probabilities are not finite, so its training must have diverged.")
        return _Encoded(rules, posterior.kl(), lengths, layout)

    def _viterbi(self, batch: _Encoded) -> list[Analysis]:
        rules = batch.rules
        root, by_parent, by_sentence, normaliser, emissions = (
            tensor.cpu().contiguous().numpy()
            for tensor in (
                rules.root,
                rules.by_parent,
                rules.by_sentence,
                rules.normaliser(),
                rules.emissions,
            )
        )
        by_parent, by_sentence = (decode.arrange_blocks(part, root.shape[1]) for part in (by_parent, by_sentence))

        def best(b: int, length: int) -> Analysis:
            return decode.viterbi(root[b], by_parent, by_sentence[b], normaliser[b], emissions[b, :length])

        with ThreadPoolExecutor(torch.get_num_threads()) as pool:
            return list(pool.map(best, range(len(root)), batch.layout.slots))

    def _minimum_risk(self, batch: _Encoded) -> list[Analysis]:
        with torch.enable_grad():
            rules = replace(batch.rules, emissions=batch.rules.emissions.requires_grad_())
            labelled, tagged = inside(rules, batch.lengths, batch.layout).marginals()
        weights, labels = (batch.layout.unpack(rows).cpu().numpy() for rows in (labelled.sum(1), labelled.argmax(1)))
        tags, owners = tagged.argmax(1).cpu().numpy(), batch.layout.word_sentence.cpu().numpy()
        analyses = []
        for b, length in enumerate(batch.layout.slots):
            spans = decode.heaviest_tree(weights[b, : length + 1, : length + 1].copy())
            analyses.append((np.column_stack([spans, labels[b, spans[:, 0], spans[:, 1]]]), tags[owners == b]))
        return analyses


def _batches(sentences: list[tuple[int, ...]]) -> Iterator[list[tuple[int, ...]]]:
    """Cut sentences, longest first, into batches whose charts take bounded memory."""
    first = 0
    while first < len(sentences):
        size = min(_BATCH_SENTENCES, max(1, _BATCH_CELLS // len(sentences[first]) ** 2))
        yield sentences[first : first + size]
        first += size
