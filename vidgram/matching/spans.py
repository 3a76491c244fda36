"""Span encoders: one vector for each span, and a linear head for each nonterminal (equations 5 and 11)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from vidgram.base.errors import InputError
from vidgram.grammar.layout import Layout
from vidgram.grammar.lstm import read_sentences, run_lstm
from vidgram.matching.phrases import PhraseCache, TextTower
from vidgram.matching.settings import MatchingSettings, SpanEncoderSettings
from vidgram.neural.hardware import Hardware
from vidgram.neural.weights import read_state_dict
from vidgram.text.vocabulary import Vocabulary


@dataclass(frozen=True, kw_only=True)
class SpanContext:
    """What a span encoder is built from, beside its config entry."""

    words: Sequence[str]
    """The distinct words of the corpus. A token is an index into them."""
    vocabulary: Vocabulary
    """The grammar's."""
    labels: int
    matching: MatchingSettings
    hardware: Hardware
    phrases: Path | None = None
    """For a frozen encoder, the table that `encode_phrases` wrote."""


@dataclass(frozen=True)
class Spans:
    """The spans to encode: the `count` leading ones of `layout`."""

    layout: Layout
    counted: Tensor
    """(count,): which of them take part in the loss."""
    lengths: Tensor
    """(batch,)"""

    @property
    def count(self) -> int:
        return len(self.counted)

    @cached_property
    def peers(self) -> tuple[Tensor, Tensor]:
        """(count, batch) twice: the row of the same position in each sentence, and whether that span counts.

        Where it does not, the row is the span's own.
        """
        sentence = self.layout.sentence[: self.count]
        position = (self.layout.width * self.layout.longest + self.layout.start)[: self.count]
        own, batch = (torch.arange(len(like), device=like.device) for like in (sentence, self.lengths))
        # Spans at one position are adjacent, in the order of their sentences.
        rows = ((own - sentence)[:, None] + batch).clamp(max=self.count - 1)
        exists = (position[rows] == position[:, None]) & (sentence[rows] == batch) & self.counted[rows]
        return rows.where(exists, own[:, None]), exists

    @property
    def sizes(self) -> list[int]:
        """How many spans the layout has of each width, from 2 to the widest that is wanted."""
        return self.layout.sizes[: self.layout.widest(self.count) - 1]


class SpanEncoder(nn.Module):
    """A subclass takes `(SpanEncoderSettings, SpanContext)`, calls this constructor and defines `forward`."""

    heads_are_linear = True
    """Whether `label_vectors` is `heads` and nothing more, so that videos can be pulled back through it."""

    def __init__(self, context: SpanContext, size: int, joint_size: int | None = None) -> None:
        super().__init__()
        self.labels, self.joint_size = context.labels, joint_size or context.matching.joint_size
        self.heads = nn.Linear(size, self.labels * self.joint_size)
        self.ids = np.array(context.vocabulary.encode(context.words))

    def start_heads_from(self, weight: Tensor, bias: Tensor) -> None:
        """Make every label's head a copy of one pretrained layer."""
        self.heads.load_state_dict({"weight": weight.repeat(self.labels, 1), "bias": bias.repeat(self.labels)})

    def prepare(self, tokens: np.ndarray, layout: Layout, counted: np.ndarray) -> Tensor:
        """The input of `forward`, made on the host. By default `ids` of the tokens, (batch, length).

        `counted`, (spans,), tells which of the layout's leading spans take part in the loss.
        """
        return torch.from_numpy(self.ids[tokens])

    def forward(self, prepared: Tensor, spans: Spans) -> Tensor:
        """(spans.count, size). Runs under autocast."""
        raise NotImplementedError

    def label_vectors(self, pooled: Tensor, widths: Tensor) -> Tensor:
        """(spans, size) to (spans, labels, joint size): f_k of equations 5 and 11."""
        return self.heads(pooled).unflatten(1, (self.labels, -1))


class MilNceText(SpanEncoder):
    """Equation 11: the text tower of MIL-NCE. Without weights it starts at random, on the grammar's words."""

    def __init__(self, settings: SpanEncoderSettings, context: SpanContext) -> None:
        if not (settings.weights and settings.dictionary):
            super().__init__(context, settings.hidden_size or 2048)
            self.embedding = nn.Embedding(len(context.vocabulary), settings.embedding_size or 300)
            self.hidden = nn.Linear(self.embedding.embedding_dim, self.heads.in_features)
            return
        names = ["word_embd.weight", "fc1.weight", "fc1.bias", "fc2.weight", "fc2.bias"]
        table, weight, bias, *head = read_state_dict(Path(settings.weights), "text_module.", names)
        super().__init__(context, len(weight), len(head[0]))
        self.start_heads_from(*head)
        self.embedding = nn.Embedding.from_pretrained(table, freeze=False)
        self.hidden = nn.Linear(table.shape[1], len(weight))
        self.hidden.load_state_dict({"weight": weight, "bias": bias})
        dictionary = np.load(settings.dictionary, allow_pickle=False).tolist()
        if len(dictionary) >= len(table):
            raise InputError(f"{settings.dictionary} has more words than {settings.weights} has embeddings.")
        rows = {word: row for row, word in enumerate(dictionary, 1)}
        # A word outside the dictionary takes the padding row. Deleting it would shift later words off their spans.
        self.ids = np.array([rows.get(word.lower(), 0) for word in context.words])

    def forward(self, prepared: Tensor, spans: Spans) -> Tensor:
        layout = spans.layout
        words = self.hidden(self.embedding(prepared[layout.word_sentence, layout.word_position])).relu()
        total = sum(spans.sizes)
        # A span's maximum is that of its last word and of the span one word shorter.
        shorter = layout.span_row(layout.width[:total] - 1, layout.start[:total], layout.sentence[:total])
        pooled, offset = [words], 0
        for level, (rows, last) in enumerate(
            zip(shorter.split(spans.sizes), layout.last_word[:total].split(spans.sizes), strict=True)
        ):
            pooled.append(pooled[-1].index_select(0, rows - offset).maximum(words.index_select(0, last)))
            offset = sum(spans.sizes[:level])
        return torch.cat(pooled[1:])[: spans.count]


class LstmSpans(SpanEncoder):
    """The span encoder of MMC-PCFG: equation 5, or the released code's BiLSTM over each span alone."""

    def __init__(self, settings: SpanEncoderSettings, context: SpanContext) -> None:
        size = settings.hidden_size or 512
        super().__init__(context, 2 * size)
        # As in the released code, the unknown word stays a zero vector.
        self.embedding = nn.Embedding(len(context.vocabulary), settings.embedding_size or 512, padding_idx=0)
        self.lstm = nn.LSTM(self.embedding.embedding_dim, size, bidirectional=True, batch_first=True)
        self.reads_sentence = context.matching.lstm_reads == "sentence"
        self.heads_are_linear = self.reads_sentence

    def forward(self, prepared: Tensor, spans: Spans) -> Tensor:
        layout, kind = spans.layout, prepared.device.type
        inputs = self.embedding(prepared[layout.word_sentence, layout.word_position])
        products = torch.get_autocast_dtype(kind) if torch.is_autocast_enabled(kind) else inputs.dtype
        with torch.autocast(kind, enabled=False):
            pool = self._average_sentence_states if self.reads_sentence else self._sum_span_states
            return pool(inputs, spans, products)

    def label_vectors(self, pooled: Tensor, widths: Tensor) -> Tensor:
        if self.reads_sentence:
            return super().label_vectors(pooled, widths)
        # Each state passes through the heads before the sum, so the bias counts once for each word.
        vectors = pooled @ self.heads.weight.T
        vectors = vectors.addmm(widths[:, None].to(vectors.dtype), self.heads.bias[None])
        return nn.functional.normalize(vectors.unflatten(1, (self.labels, -1)), dim=2)

    def _average_sentence_states(self, inputs: Tensor, spans: Spans, products: torch.dtype) -> Tensor:
        layout = spans.layout
        states = read_sentences(self.lstm, inputs, spans.lengths, layout, products)
        running = states.new_zeros(len(layout.slots), layout.longest + 1, states.shape[1])
        running = running.index_put((layout.word_sentence, layout.word_position + 1), states).cumsum(1).flatten(0, 1)
        before = (layout.sentence * (layout.longest + 1) + layout.start)[: spans.count]
        width = layout.width[: spans.count]
        return (running.index_select(0, before + width) - running.index_select(0, before)) / width[:, None]

    def _sum_span_states(self, inputs: Tensor, spans: Spans, products: torch.dtype) -> Tensor:
        """Spans that share a first word share their forward states, and likewise backwards from a last word."""
        layout, sizes = spans.layout, [len(inputs), *spans.sizes]
        # One sequence leaves each word in each direction. Those with most room ahead come first.
        origins = torch.stack(
            [
                layout.word_room.argsort(descending=True, stable=True),
                torch.arange(len(inputs) - 1, -1, -1, device=inputs.device),
            ]
        )
        position, sentence = layout.word_position[origins], layout.word_sentence[origins]
        heading = torch.arange(1, -2, -2, device=inputs.device)[:, None]
        reads = [
            layout.word_row(position[:, :size] + step * heading, sentence[:, :size]) for step, size in enumerate(sizes)
        ]
        steps = run_lstm(self.lstm, inputs, torch.cat(reads, 1), sizes, products).split(sizes, 1)
        sums = list(accumulate(steps, lambda total, states: total[:, : states.shape[1]] + states))
        forward, backward = torch.cat(sums[1:], 1)
        width, start, sentence = (index[: spans.count] for index in (layout.width, layout.start, layout.sentence))
        level = layout.span_row(width, 0 * start, 0 * sentence)
        rightwards = level + origins[0].argsort()[layout.first_word[: spans.count]]
        leftwards = level + len(inputs) - 1 - layout.last_word[: spans.count]
        return torch.cat([forward.index_select(0, rightwards), backward.index_select(0, leftwards)], 1)


class FrozenText(SpanEncoder):
    """A frozen Hugging Face model reads each span alone. Only the heads train."""

    def __init__(self, settings: SpanEncoderSettings, context: SpanContext) -> None:
        tower = TextTower(str(settings.weights), context.hardware)
        projection = tower.projection
        super().__init__(context, tower.size, None if projection is None else len(projection))
        if projection is not None:
            self.start_heads_from(projection, torch.zeros(len(projection)))
        self.cache = PhraseCache(tower, context.words, context.phrases)

    def prepare(self, tokens: np.ndarray, layout: Layout, counted: np.ndarray) -> Tensor:
        rows = counted.nonzero()[0]
        places = zip(*(index[rows].tolist() for index in layout.host_spans), strict=True)
        vectors = torch.zeros(len(counted), self.heads.in_features)
        vectors[rows] = self.cache.look_up([tokens[b, start : start + width] for width, start, b in places])
        return vectors

    def forward(self, prepared: Tensor, spans: Spans) -> Tensor:
        return prepared
