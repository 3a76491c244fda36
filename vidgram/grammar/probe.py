"""Scores for spans, from the attention of a frozen text encoder. They enter a grammar's chart as `Batch.scores`.

A phrase's words attend mostly to each other. A small network, the probe, learns which heads show that.
It sees neither the words nor which way the sentence runs, so what it learns in one language holds in others.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from vidgram.neural.attention import AttentionReader, Text, TextEncoder
from vidgram.neural.hardware import Hardware
from vidgram.text.tokens import as_written

_LINKS, _CORNERS, _HIDDEN = 8, 8, 32
_LEAST_ATTENTION, _LEAST_MASS = 1e-5, 0.02
"""These are added before a logarithm is taken."""
_BLOCK_CELLS = 2**17
"""The pairs of words whose attention is held at a time."""


class Probe(nn.Module):
    """From the attention between a sentence's words to a score for each of its spans."""

    def __init__(self, heads: int) -> None:
        super().__init__()
        self.mixing = nn.Linear(heads, _LINKS + _CORNERS)
        nn.init.normal_(self.mixing.weight, std=0.05)
        self.scoring = nn.Sequential(nn.Linear(5 * _LINKS + 6 * _CORNERS, _HIDDEN), nn.GELU(), nn.Linear(_HIDDEN, 1))

    def forward(self, attention: Tensor) -> Tensor:
        """From (batch, n, n, heads) to a table of spans: the mean of the scores from left to right and back."""
        # The logarithms then lie around 0.
        mixed = self.mixing((attention + _LEAST_ATTENTION).log() / 2 + 2)
        forwards, backwards = self._one_way(torch.cat([mixed, mixed.flip(1, 2)])).chunk(2)
        return (forwards + backwards.flip(1, 2).mT) / 2

    def _one_way(self, mixed: Tensor) -> Tensor:
        length = mixed.shape[1]
        starts, ends = torch.triu_indices(length + 1, length + 1, 2)
        links, pairs = mixed.split([_LINKS, _CORNERS], 3)
        features = torch.cat([*_masses(links, starts, ends), *_corners(pairs, starts, ends)], 2)
        table = mixed.new_zeros(len(mixed), length + 1, length + 1)
        table[:, starts, ends] = self.scoring(features)[..., 0]
        return table


def _masses(logits: Tensor, starts: Tensor, ends: Tensor) -> list[Tensor]:
    """Each word links to one other, by a softmax of `logits`, which are (batch, n, n, kinds of link).

    Returns five (batch, spans, kinds) logarithms of the expected number of links: those that leave a span to the left
    and to the right, those that enter it from there, and those within it, for each of its words.
    """
    length = logits.shape[1]
    links = logits.masked_fill(torch.eye(length, dtype=torch.bool)[..., None], -torch.inf).softmax(2)
    sums = functional.pad(links.cumsum(1).cumsum(2), (0, 0, 1, 0, 1, 0))

    def between(source: tuple[Tensor, Tensor], target: tuple[Tensor, Tensor]) -> Tensor:
        (top, bottom), (left, right) = source, target
        return sums[:, bottom, right] - sums[:, top, right] - sums[:, bottom, left] + sums[:, top, left]

    before, span, after = (torch.zeros_like(starts), starts), (starts, ends), (ends, torch.full_like(ends, length))
    crossing = [between(span, before), between(span, after), between(before, span), between(after, span)]
    within = between(span, span) / (ends - starts)[:, None]
    return [(mass + _LEAST_MASS).log() for mass in [*crossing, within]]


def _corners(pairs: Tensor, starts: Tensor, ends: Tensor) -> list[Tensor]:
    """What `pairs` has, both ways round, between a span's first and last word and across each of its two edges."""
    padded, first, last = functional.pad(pairs, (0, 0, 1, 1, 1, 1)), starts + 1, ends
    places = (first, last), (first, first - 1), (last, last + 1)
    return [padded[:, row, column] for one, other in places for row, column in ((one, other), (other, one))]


class ProbedEncoder:
    """An encoder with its trained probe. `weight` is what a parser multiplies its scores by."""

    def __init__(self, reader: AttentionReader, probe: Probe, weight: float) -> None:
        self.reader, self.probe, self.weight = reader, probe.requires_grad_(False), weight

    def span_scores(self, sentences: Sequence[Sequence[str]], language: str) -> Iterator[np.ndarray]:
        """For each sentence of n words, two or more, an (n + 1, n + 1) table. They are worked out as they are asked."""
        first, cells = 0, 0
        for end, words in enumerate(sentences, 1):
            cells += len(words) ** 2
            if cells >= _BLOCK_CELLS or end == len(sentences):
                yield from self._tables(attention_of(self.reader, sentences[first:end], language))
                first, cells = end, 0

    def _tables(self, attention: Sequence[Tensor]) -> list[np.ndarray]:
        tables: dict[int, np.ndarray] = {}
        for numbers in of_one_length(attention):
            scores = self.probe(torch.stack([attention[number] for number in numbers]))
            tables.update(zip(numbers, scores.numpy(), strict=True))
        return [tables[number] for number in range(len(attention))]

    def stored(self) -> tuple[dict[str, Any], dict[str, Tensor]]:
        """A description for JSON, and the tensors, among which are the bytes of the tokenizer."""
        encoder = self.reader.encoder
        description = {key: getattr(encoder, key) for key in ("name", "architecture", "config", "first_layer")}
        tensors = {"tokenizer": torch.frombuffer(bytearray(encoder.tokenizer.encode()), dtype=torch.uint8)}
        tensors |= {f"encoder.{key}": tensor for key, tensor in encoder.weights.items()}
        return {"weight": self.weight, "encoder": description}, tensors | self.probe.state_dict()

    @classmethod
    def from_stored(cls, description: Mapping[str, Any], tensors: Mapping[str, Tensor], hardware: Hardware) -> Self:
        own = {key: tensor for key, tensor in tensors.items() if not key.startswith("encoder.")}
        weights = {key.removeprefix("encoder."): tensor for key, tensor in tensors.items() if key not in own}
        tokenizer = own.pop("tokenizer").numpy().tobytes().decode()
        encoder = TextEncoder(**description["encoder"], tokenizer=tokenizer, weights=weights)
        with torch.random.fork_rng([]):
            probe = Probe(own["mixing.weight"].shape[1])
        probe.load_state_dict(own)
        return cls(AttentionReader(encoder, hardware), probe, float(description["weight"]))


def attention_of(reader: AttentionReader, sentences: Sequence[Sequence[str]], language: str) -> list[Tensor]:
    """For each sentence of n words, (n, n, heads)."""
    texts = []
    for words in sentences:
        *parts, stop = as_written(words, language)
        texts.append(Text("".join(parts) + stop, list(accumulate(map(len, parts)))))
    return reader(texts)


def of_one_length(attention: Sequence[Tensor]) -> list[list[int]]:
    """The sentences' numbers, in groups that have the same number of words."""
    groups = defaultdict(list)
    for number, maps in enumerate(attention):
        groups[len(maps)].append(number)
    return list(groups.values())


def stacked(tables: Sequence[np.ndarray], length: int) -> np.ndarray:
    """The tables of sentences of up to `length` words, as one table of spans."""
    batch = np.zeros((len(tables), length + 1, length + 1), np.float32)
    for row, table in zip(batch, tables, strict=True):
        row[: len(table), : len(table)] = table
    return batch
