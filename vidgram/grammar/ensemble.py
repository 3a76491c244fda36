"""Several grammars that parse as one. A tree is the heaviest under the mean of their span marginals."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NoReturn, cast

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from vidgram.base.errors import InputError
from vidgram.evaluation.trees import MAX_PARSED_WORDS
from vidgram.grammar.family import Analysis, Batch, Forest
from vidgram.grammar.layout import Layout
from vidgram.grammar.parser import Parser, Result, Sentences, Words, span_tables
from vidgram.text.languages import usual_code

_CELLS = 2**19
"""The size of the tables of the sentences that the members are asked about at a time."""

_Labelled = tuple[np.ndarray, tuple[np.ndarray, np.ndarray] | None]
"""One sentence's span marginals and, if its grammar has labels, the likeliest one of each span and of each word."""


class Ensemble(Parser):
    """A parser made of others, which may differ in all but their language. `titles` name them in messages.

    The symbols of two grammars have nothing in common, so labels, tags and known words are those of the first member.
    """

    def __init__(self, members: Sequence[Parser], titles: Sequence[str]) -> None:
        # `Parser.__init__` prepares one grammar's charts, which the members have done for themselves.
        self.members, first = list(members), members[0]
        self.vocabulary, self.language, self.hardware = first.vocabulary, first.language, first.hardware
        self.decoder = "minimum-risk"
        for member, title in zip(members, titles, strict=True):
            if usual_code(member.language) != usual_code(self.language):
                raise InputError(
                    f"The grammars of an ensemble must have one language, but {titles[0]} is for '{self.language}' "
                    f"and {title} is for '{member.language}'."
                )
            member.shows_progress = False

    def log_probabilities(self, sentences: Sentences) -> NoReturn:
        _refuse("probability of a sentence")

    def sample(self, count: int = 1, *, seed: int | None = None, max_words: int = 39) -> NoReturn:
        _refuse("samples")

    @cached_property
    def prefixes(self) -> NoReturn:
        _refuse("surprisal")

    def _listing(self) -> NoReturn:
        _refuse("rules or lexicon")

    def _decoder(self, decoder: str | None, right_edge_bonus: float) -> Callable[[Forest], list[Analysis]]:
        if decoder == "viterbi":
            raise InputError("An ensemble averages span marginals, so its decoder is minimum-risk, and not viterbi.")
        return super()._decoder(decoder, right_edge_bonus)

    def _for_each(
        self, sentences: list[Words], work: Callable[[Forest], Sequence[Result]], is_exact: bool = False
    ) -> list[Result | None]:
        self._warn_of(sentences)
        parsable = (words for words in dict.fromkeys(sentences) if 1 < len(words) <= MAX_PARSED_WORDS)
        distinct = sorted(parsable, key=len, reverse=True)
        results: dict[Words, Result] = {}
        with tqdm(total=len(distinct), unit="sentence", disable=None if self.shows_progress else True, delay=2) as bar:
            for group in _groups(distinct):
                results.update(zip(group, work(_MeanForest(self.members, group)), strict=True))
                bar.update(len(group))
        return [results.get(words) for words in sentences]


class _MeanForest(Forest):
    """The members' mean marginals for sentences that come longest first, with the first member's labels."""

    def __init__(self, members: Sequence[Parser], sentences: list[Words]) -> None:
        layout = Layout(list(map(len, sentences)))
        count, side = len(sentences), layout.longest + 1
        # The members have no ids of words in common, and decoding reads none.
        self.batch = Batch(layout, torch.zeros(count, layout.longest, dtype=torch.long), torch.tensor(layout.slots))
        total = np.zeros((count, side, side), np.float32)
        self._labels, self._tags = np.zeros(total.shape, int), np.zeros((count, layout.longest), int)
        # The labels come from the same chart as the first member's marginals.
        for row, found in enumerate(members[0]._for_each(sentences, _labelled)):
            marginals, likeliest = cast(_Labelled, found)
            size = len(marginals)
            total[row, :size, :size] = marginals
            self._has_labels = likeliest is not None
            if likeliest:
                self._labels[row, :size, :size], self._tags[row, : size - 1] = likeliest
        for member in members[1:]:
            for table, marginals in zip(total, member.span_marginals(sentences), strict=True):
                table[: len(marginals), : len(marginals)] += marginals
        self._marginals = total / len(members)

    def span_marginals(self) -> Tensor:
        return torch.from_numpy(self._marginals)

    def labels(self) -> tuple[Tensor, Tensor] | None:
        return (torch.from_numpy(self._labels), torch.from_numpy(self._tags)) if self._has_labels else None


def _labelled(forest: Forest) -> list[_Labelled]:
    """The forest's marginals and labels, cut to the length of each sentence."""
    marginals, likeliest = span_tables(forest, forest.span_marginals()), forest.labels()
    if likeliest is None:
        return [(table, None) for table in marginals]
    rows = zip(marginals, span_tables(forest, likeliest[0]), likeliest[1].cpu().numpy(), strict=True)
    return [(table, (labels, tags[: len(table) - 1])) for table, labels, tags in rows]


def _groups(sentences: list[Words]) -> Iterator[list[Words]]:
    """Cut sentences, longest first, into groups whose tables take bounded memory."""
    first = 0
    while first < len(sentences):
        size = max(1, _CELLS // (len(sentences[first]) + 1) ** 2)
        yield sentences[first : first + size]
        first += size


def _refuse(what: str) -> NoReturn:
    raise InputError(f"An ensemble only averages span marginals, and gives no {what}. Load one of its grammars alone.")
