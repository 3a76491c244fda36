"""MIL-NCE's text tower, up to its pooling. PTC-PCFG pools its states over spans, and CoMMA attends to them.

Each of the two models holds the tower's layers itself, since their names are part of its saved format.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from torch import Tensor, nn

from vidgram.base.errors import InputError
from vidgram.neural.weights import read_state_dict

PADDING = 0
"""The row of the word vectors that belongs to no word."""


class PublishedTower(NamedTuple):
    words: list[str]
    vectors: Tensor
    """(rows, embedding size): the padding's, and then those of `words`. More rows may follow."""
    layers: list[dict[str, Tensor]]
    """The `weight` and `bias` of each linear layer that was asked for."""


def read_tower(weights: Path, dictionary: Path, layers: Sequence[str]) -> PublishedTower:
    """Of the `layers`, `fc1` comes before the pooling and `fc2` after it."""
    names = [f"{layer}.{part}" for layer in layers for part in ("weight", "bias")]
    vectors, *tensors = read_state_dict(weights, "text_module.", ["word_embd.weight", *names])
    try:
        words = np.load(dictionary, allow_pickle=False).tolist()
    except (ValueError, EOFError) as error:
        raise InputError(f"{dictionary} is not a .npy array of words: {error}") from error
    if len(words) >= len(vectors):
        raise InputError(f"{dictionary} has more words than {weights} has embeddings.")
    pairs = zip(tensors[::2], tensors[1::2], strict=True)
    return PublishedTower(words, vectors, [{"weight": weight, "bias": bias} for weight, bias in pairs])


def word_rows(words: Sequence[str]) -> dict[str, int]:
    """Where the words of a dictionary lie among the word vectors."""
    return {word: row for row, word in enumerate(words, PADDING + 1)}


def word_states(rows: Tensor, embedding: nn.Embedding, hidden: nn.Linear) -> Tensor:
    """(...) to (..., hidden size)."""
    return hidden(embedding(rows)).relu()
