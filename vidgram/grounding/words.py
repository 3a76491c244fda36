"""Text encoders that give a vector for each word."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from vidgram.matching.mil_nce import PADDING, read_tower, word_rows, word_states
from vidgram.matching.phrases import TextTower
from vidgram.neural.hardware import Hardware

Words = Sequence[str]

_CACHE_BYTES = 2e9


def padded(rows: Sequence[Tensor], device: torch.device) -> tuple[Tensor, Tensor]:
    """Sequences as one tensor, (items, longest, ...), and the mask of their real entries."""
    lengths = torch.tensor([len(row) for row in rows])
    mask = torch.arange(int(lengths.max())) < lengths[:, None]
    return pad_sequence(list(rows), batch_first=True).to(device), mask.to(device)


class WordTable(nn.Module):
    """MIL-NCE's text tower before its pooling: word vectors, a linear layer and ReLU."""

    def __init__(self, dictionary: Words, embedding_size: int, size: int, max_words: int) -> None:
        super().__init__()
        self.rows = word_rows(dictionary)
        self.size, self.max_words = size, max_words
        self.word_embd = nn.Embedding(len(dictionary) + 1, embedding_size)
        self.fc1 = nn.Linear(embedding_size, size)

    def known(self, words: Words) -> list[str]:
        return [word for word in words if word in self.rows]

    def forward(self, sentences: Sequence[Words]) -> tuple[Tensor, Tensor]:
        """(sentences, W, size) and its mask. Unknown words are dropped; if all are, the padding row stands in."""
        rows = [[self.rows[word] for word in self.known(words)][: self.max_words] or [PADDING] for words in sentences]
        ids, mask = padded(list(map(torch.tensor, rows)), self.fc1.weight.device)
        return word_states(ids, self.word_embd, self.fc1), mask


def read_mil_nce(weights: Path, dictionary: Path) -> tuple[list[str], dict[str, Tensor]]:
    """The published checkpoint's words, and its state for a `WordTable` of them."""
    words, vectors, (layer,) = read_tower(weights, dictionary, ["fc1"])
    state = {"word_embd.weight": vectors[: len(words) + 1], "fc1.weight": layer["weight"], "fc1.bias": layer["bias"]}
    return words, state


class FrozenWords(nn.Module):
    """The last states of a frozen Hugging Face model's word pieces. They are remembered, up to 2 GB."""

    def __init__(self, weights: str, max_words: int, hardware: Hardware) -> None:
        super().__init__()
        # The tower is no submodule, so checkpoints and saved models leave its weights out.
        self.tower = TextTower(weights, hardware)
        self.size, self.max_words = self.tower.size, max_words
        self.cache: dict[str, Tensor] = {}
        self.cached_bytes = 0

    def known(self, words: Words) -> list[str]:
        return list(words)

    @torch.no_grad()
    def forward(self, sentences: Sequence[Words]) -> tuple[Tensor, Tensor]:
        """(sentences, pieces, size) and its mask, without the tokenizer's own marks."""
        texts = [" ".join(words[: self.max_words]) for words in sentences]
        states = self._encode([text for text in dict.fromkeys(texts) if text not in self.cache])
        if self.cached_bytes < _CACHE_BYTES:
            self.cache |= states
            self.cached_bytes += sum(state.nbytes for state in states.values())
        vectors, mask = padded(
            [states[text] if text in states else self.cache[text] for text in texts], self.tower.device
        )
        return vectors.float(), mask

    def _encode(self, texts: list[str]) -> dict[str, Tensor]:
        if not texts:
            return {}
        tower = self.tower
        inputs = tower.tokenizer(
            texts, padding=True, truncation=True, return_special_tokens_mask=True, return_tensors="pt"
        )
        ids, mask = (inputs[name].to(tower.device) for name in ("input_ids", "attention_mask"))
        states = tower.model(ids, mask).last_hidden_state.half().cpu()
        pieces = inputs["special_tokens_mask"] == 0
        # A text that the tokenizer ignores, such as a control character, keeps its opening mark.
        pieces[:, 0] |= ~pieces.any(1)
        return {text: state[own] for text, state, own in zip(texts, states, pieces, strict=True)}
