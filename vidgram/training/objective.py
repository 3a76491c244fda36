"""What every added loss reads and gives."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from torch import Tensor, nn

from vidgram.grammar.family import Batch, Forest
from vidgram.grammar.layout import Layout
from vidgram.text.vocabulary import Vocabulary


@dataclass(frozen=True, kw_only=True)
class Context:
    """What an objective is built from, beside its options."""

    words: Sequence[str]
    """The distinct words of the corpus. A token is an index into them."""
    vocabulary: Vocabulary
    """The grammar's."""
    labels: int
    """The last size of `Forest.labelled_marginals`."""
    widths: Sequence[int]
    """Those of the features in `Batch.clips`."""


class Objective(nn.Module):
    """A subclass defines `loss`. Its constructor takes a `Context`, and its `options` as keywords.

    Its parameters train with the grammar's, and are not saved with it.
    """

    def __init__(self, context: Context | None = None) -> None:
        super().__init__()

    def prepare(
        self, tokens: np.ndarray, lengths: np.ndarray, layout: Layout, padded: bool
    ) -> tuple[np.ndarray | Tensor, ...]:
        """Work for the CPU, whose results `loss` receives as tensors. `tokens` is (batch, length)."""
        return ()

    def loss(self, batch: Batch, forest: Forest, *prepared: Tensor) -> Tensor:
        """(batch,). Its gradient reaches the grammar through `forest.span_marginals()`."""
        raise NotImplementedError
