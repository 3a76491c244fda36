"""Where each word and span of a batch lies in a packed array.

The indices are worked out on the host from the shape of the batch alone, so a step never reads a tensor's
value. Each sentence has a slot at least as long as itself. On a CPU the slots fit exactly, and no work goes
into padding. On a GPU they all have one of a few lengths, so that a few CUDA graphs serve every batch.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

_LONE_WORDS = 40


class Layout:
    """Words are packed by position and then sentence; spans of 2+ words by width, start and sentence.

    Attributes:
        slots: the length of each sentence's slot, longest first and at least 2.
        reach: `reach[t]` sentences have a word at position t.
        sizes: `sizes[w - 2]` spans have width w.
        word_sentence, word_position: (words,)
        word_room: (words,) positions from each word to the end of its slot, itself included.
        sentence, start, width: (spans,)
        host_spans: width, start and sentence again, as NumPy arrays.
        first_word, last_word: (spans,) rows among the words.
        rows: by width, start and sentence, the row of a span, or at width 1 that of a word.
    """

    def __init__(self, slots: Sequence[int], device: torch.device | str = "cpu") -> None:
        self.slots = tuple(slots)
        self.device = torch.device(device)
        self.longest = self.slots[0]
        if list(slots) != sorted(slots, reverse=True) or self.slots[-1] < 2:
            raise ValueError(f"Slots must descend and hold two words or more, not {self.slots}.")
        steps = np.arange(self.longest + 1)
        fits = (steps[:, None] + steps)[:, :, None] <= np.array(slots)
        fits[0] = False
        # Rows by (width, start, sentence). Words have a numbering of their own.
        self._row = np.zeros(fits.shape, dtype=np.int64)
        self._row[1][fits[1]] = np.arange(fits[1].sum())
        self._row[2:][fits[2:]] = np.arange(fits[2:].sum())
        self._fits = fits
        self.reach: list[int] = fits[1, :-1].sum(1).tolist()
        self.sizes: list[int] = fits[2:].sum((1, 2)).tolist()

        position, sentence = fits[1].nonzero()
        self.word_position, self.word_sentence = self._tensor(position), self._tensor(sentence)
        self.word_room = self._tensor(np.array(slots)[sentence] - position)
        width, start, sentence = fits[2:].nonzero()
        width = width + 2
        self.host_spans = width, start, sentence
        self.width, self.start, self.sentence = map(self._tensor, self.host_spans)
        self.first_word = self._tensor(self._row[1, start, sentence])
        self.last_word = self._tensor(self._row[1, start + width - 1, sentence])
        self.rows = self._tensor(self._row)

    def word_row(self, position: Tensor, sentence: Tensor) -> Tensor:
        return self.rows[1, position, sentence]

    def span_row(self, width: Tensor, start: Tensor, sentence: Tensor) -> Tensor:
        return self.rows[width, start, sentence]

    def widest(self, spans: int) -> int:
        """The largest width among this many leading spans."""
        return int(self.host_spans[0][spans - 1])

    @cached_property
    def chart_rows(self) -> np.ndarray:
        """By width, start and sentence: the row in an array that holds the words and then the spans."""
        return self._row + len(self.word_position) * (np.arange(len(self._row)) > 1)[:, None, None]

    @cached_property
    def children(self) -> list[Tensor]:
        """For each width w from 3, the rows of each span's children of 2+ words: (spans, 2w - 4).

        The columns are the left children of the w - 3 inner splits, the span less its last word, the span
        less its first word, and the right children of the inner splits.
        """
        tables = []
        for width in range(3, self.longest + 1):
            start, sentence = (index[:, None] for index in self._fits[width].nonzero())
            inner = np.arange(2, width - 1)
            widths = np.concatenate([inner, [width - 1, width - 1], width - inner])
            offsets = np.concatenate([0 * inner, [0, 1], inner])
            tables.append(self._tensor(self._row[widths, start + offsets, sentence]))
        return tables

    def pack(self, table: Tensor) -> Tensor:
        """(batch, start, end, ...) to (spans, ...)."""
        return table[self.sentence, self.start, self.start + self.width]

    def unpack(self, spans: Tensor) -> Tensor:
        """(spans, ...) to (batch, start, end, ...), with zeros where there is no span."""
        table = spans.new_zeros(len(self.slots), self.longest + 1, self.longest + 1, *spans.shape[1:])
        return table.index_put((self.sentence, self.start, self.start + self.width), spans)

    def unpack_words(self, words: Tensor) -> Tensor:
        """(words,) to (batch, length), with zeros where there is no word."""
        return words.new_zeros(len(self.slots), self.longest).index_put((self.word_sentence, self.word_position), words)

    def _tensor(self, index: np.ndarray) -> Tensor:
        return torch.from_numpy(np.ascontiguousarray(index)).to(self.device)


def is_lone(layout: Layout) -> bool:
    """Whether a batch is one sentence that takes only milliseconds without compiled loops."""
    return len(layout.slots) == 1 and layout.longest <= _LONE_WORDS
