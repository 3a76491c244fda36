"""Frozen text towers, and a table that spares each seed from running them again."""

import hashlib
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from vidgram.base.errors import InputError
from vidgram.base.files import atomic, read_record, write_record
from vidgram.datasets.dataset import Dataset
from vidgram.neural.hardware import Hardware

VERSION = 1
_BATCH = 512
_UNUSED = ("pooler", "vision_model", "visual_projection", "logit_scale")


class TextTower:
    """The text side of a CLIP-like model, or an encoder such as BERT, read at its first token."""

    def __init__(self, weights: str, hardware: Hardware) -> None:
        from transformers import AutoModel, AutoTokenizer

        from vidgram.neural.hub import load_network, load_preprocessor

        model = load_network(weights, AutoModel, "a text encoder", unused=_UNUSED, dtype="auto")
        self.tokenizer = load_preprocessor(weights, AutoTokenizer, "a text encoder")
        is_joint = hasattr(model, "text_projection")
        self.projection: Tensor | None = model.text_projection.weight.detach().float() if is_joint else None
        self.model = (model.text_model if is_joint else model).eval().to(hardware.device, hardware.products)
        self.size: int = self.model.config.hidden_size
        self.weights, self.device = weights, hardware.device

    @torch.no_grad()
    def encode(self, texts: list[str]) -> np.ndarray:
        """(texts, size), in float16, as the table keeps them."""
        limit = self.model.config.max_position_embeddings
        inputs = self.tokenizer(texts, padding=True, truncation=True, max_length=limit, return_tensors="pt")
        output = self.model(inputs["input_ids"].to(self.device), inputs["attention_mask"].to(self.device))
        vectors = output.last_hidden_state[:, 0] if self.projection is None else output.pooler_output
        return vectors.half().cpu().numpy()


def _key(tokens: np.ndarray) -> int:
    return int.from_bytes(hashlib.blake2b(tokens.astype("<i4").tobytes(), digest_size=8).digest())


def _text(tokens: np.ndarray, words: Sequence[str]) -> str:
    return " ".join(words[token] for token in tokens)


def encode_phrases(
    dataset: Dataset, tower: TextTower, output: Path, sentences: int | None = None, widest: int = 3
) -> None:
    """Encode each distinct span of 2 to `widest` words in the leading `sentences` once.

    The released recipe seldom reaches a wider span. Training encodes those as it meets them.
    """
    phrases: dict[int, tuple[int, int]] = {}
    for offset, end in pairwise(dataset.offsets[: sentences and sentences + 1].tolist()):
        for width in range(2, widest + 1):
            for start in range(offset, end - width + 1):
                phrases.setdefault(_key(dataset.tokens[start : start + width]), (width, start))
    keys = np.array(sorted(phrases), np.uint64)
    places = np.array([phrases[key] for key in keys.tolist()])
    by_width = places[:, 0].argsort(kind="stable")
    with atomic(output) as folder:
        folder.mkdir()
        vectors = np.lib.format.open_memmap(folder / "vectors.npy", "w+", np.float16, (len(keys), tower.size))
        for first in tqdm(range(0, len(keys), _BATCH), desc="phrases", unit="batch", disable=None):
            rows = by_width[first : first + _BATCH]
            spans = (dataset.tokens[start : start + width] for width, start in places[rows])
            vectors[rows] = tower.encode([_text(span, dataset.words) for span in spans])
        vectors.flush()
        np.save(folder / "keys.npy", keys)
        write_record(folder / "phrases.json", "phrases", VERSION, _identity(tower, dataset.words))


def _identity(tower: TextTower, words: Sequence[str]) -> dict[str, str]:
    return {"weights": tower.weights, "words": hashlib.sha256("\n".join(words).encode()).hexdigest()}


class PhraseCache:
    """Vectors of spans, from the table where it has them and from the tower otherwise."""

    def __init__(self, tower: TextTower, words: Sequence[str], table: Path | None) -> None:
        self.tower, self.words = tower, words
        self.keys, self.vectors = np.zeros(0, np.uint64), np.zeros((0, tower.size), np.float16)
        if table:
            if read_record(table / "phrases.json", "phrases", VERSION) != _identity(tower, words):
                raise InputError(f"{table} was made for another corpus or text encoder.")
            self.keys, self.vectors = (np.load(table / name, "r") for name in ("keys.npy", "vectors.npy"))

    def look_up(self, spans: list[np.ndarray]) -> Tensor:
        """(spans, size) float32, for spans given as tokens."""
        keys = np.array([_key(span) for span in spans], np.uint64)
        rows = self.keys.searchsorted(keys)
        known = self.keys.searchsorted(keys, side="right") > rows
        vectors = np.empty((len(spans), self.tower.size), np.float32)
        vectors[known] = self.vectors[rows[known]]
        missing = (~known).nonzero()[0]
        for first in range(0, len(missing), _BATCH):
            batch = missing[first : first + _BATCH]
            vectors[batch] = self.tower.encode([_text(spans[index], self.words) for index in batch])
        return torch.from_numpy(vectors)
