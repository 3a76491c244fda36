"""The part of the English punctuator that reads words: a small BERT, and a layer over each pair of neighbours."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
import tokenizers
import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from vidgram.base.files import read_lines, read_record
from vidgram.neural.hardware import Hardware
from vidgram.neural.integers import IntegerLinear, has_integer_products, round_linear_maps
from vidgram.punctuators.bert import Bert, Projections
from vidgram.punctuators.examples import LABELS
from vidgram.punctuators.tagging import tag

KIND, VERSION = "punctuator-reader", 1
FILES = WEIGHTS, VOCABULARY, SHAPE = "reader.safetensors", "vocabulary.txt", "reader.json"
SPECIAL = ("[PAD]", "[UNK]", "[CLS]", "[SEP]")
"""The first subwords of the vocabulary."""
SCALE = ".scale"
"""This follows the name of a rounded matrix, in the name of the factors of its rows."""
WINDOW = 128
"""Subwords."""
_MARGIN = 10
_HEAD_WIDTH = 256


def subword_tokenizer(vocabulary: Sequence[str]) -> tokenizers.Tokenizer:
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordPiece({piece: at for at, piece in enumerate(vocabulary)}))
    tokenizer.normalizer = tokenizers.normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.BertPreTokenizer()
    return tokenizer


class Reader(nn.Module):
    def __init__(self, vocabulary: Sequence[str], shape: dict[str, Any]) -> None:
        """`shape` holds the sizes of a `Bert`."""
        super().__init__()
        self.vocabulary, self.shape = vocabulary, shape
        self._tokenizer = subword_tokenizer(vocabulary)
        self.encoder = Bert(len(vocabulary), WINDOW + 2, **shape)
        width = shape["hidden_size"]
        self.norm = nn.LayerNorm(width)
        self.head = nn.Sequential(nn.Linear(2 * width, _HEAD_WIDTH), nn.GELU(), nn.Linear(_HEAD_WIDTH, len(LABELS)))

    def forward(self, ids: Tensor) -> Tensor:
        """(windows, subwords) -> (windows, subwords, labels)"""
        before, after = (ids.new_full((len(ids), 1), SPECIAL.index(name)) for name in ("[CLS]", "[SEP]"))
        states = self.norm(self.encoder(torch.cat([before, ids, after], 1)))
        # A boundary lies between two words, and shows in the one that begins a sentence as much as in the other.
        return self.head(torch.cat([states[:, 1:-1], states[:, 2:]], -1))

    def encode(self, words: Sequence[str]) -> tuple[Tensor, Tensor]:
        """The (subwords,) ids, and the (words,) place of each word's last subword, which bears its label."""
        # The tokenizer would drop a word that is nothing but marks.
        spoken = [word if any(map(str.isalnum, word)) else "-" for word in words]
        encoding = self._tokenizer.encode(spoken, is_pretokenized=True)
        last = np.searchsorted(np.array(encoding.word_ids), np.arange(len(words)), side="right") - 1
        return torch.tensor(encoding.ids, dtype=torch.long), torch.from_numpy(last)

    def read(self, words: Sequence[str]) -> Tensor:
        """(words, labels) log-probabilities."""
        ids, last = self.encode(words)
        return tag(self, ids, WINDOW, _MARGIN)[last]

    def for_reading(self, hardware: Hardware) -> Self:
        """Take the form that is fastest on `hardware`. The reader can no longer be trained or saved."""
        if not has_integer_products(hardware.device):
            return self.to(hardware.device, hardware.products)
        round_linear_maps(self.encoder, (nn.Linear, Projections))
        self.encoder.attend_in(hardware.products)
        joining = self.head[0]
        assert isinstance(joining, nn.Linear)
        self.head[0] = IntegerLinear(joining.weight, joining.bias)
        return self

    @classmethod
    def load(cls, folder: Path) -> Self:
        with torch.random.fork_rng([]):
            reader = cls(list(read_lines(folder / VOCABULARY)), read_record(folder / SHAPE, KIND, VERSION)["shape"])
        reader.load_state_dict(unpack(load_file(folder / WEIGHTS)))
        return reader.eval()


def unpack(packed: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Weights from their stored form, in which a large matrix takes a byte or half a byte a weight."""
    weights = {}
    for name, stored in packed.items():
        if stored.dtype == torch.uint8:
            weights[name] = (torch.stack([stored >> 4, stored & 15], -1).flatten(1) - 7.5) * packed[name + SCALE]
        elif stored.dtype == torch.int8:
            weights[name] = stored * packed[name + SCALE]
        elif not name.endswith(SCALE):
            weights[name] = stored
    return weights
