"""Fine-tuning a pretrained encoder into the English punctuator's reader."""

import logging
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import torch
import transformers
from safetensors.torch import save
from torch import Tensor

from tools.english_punctuator.corpora import read_part
from tools.english_punctuator.packing import pack
from tools.english_punctuator.settings import ReaderTraining
from vidgram.base.files import atomic, write_record
from vidgram.neural.hardware import choose, tune_process
from vidgram.neural.hub import load_network, load_preprocessor
from vidgram.punctuators.examples import UNKNOWN, Example
from vidgram.punctuators.reader import (
    KIND,
    SHAPE,
    SPECIAL,
    VERSION,
    VOCABULARY,
    WEIGHTS,
    WINDOW,
    Reader,
    subword_tokenizer,
    unpack,
)
from vidgram.punctuators.tagging import batches, fit

log = logging.getLogger(__name__)

_TABLE = "encoder.embeddings.word_embeddings.weight"
_REPORTS = 20
_SHAPE = ("hidden_size", "intermediate_size", "num_attention_heads", "num_hidden_layers")
_SHARES = {"transcripts": 0.42, "captions": 0.22, "movie reviews": 0.18, "masc": 0.12, "state of the union": 0.06}
"""Of the words that training reads. A corpus that has fewer gives all that it has."""


def train_reader(examples: Path, output: Path, settings: ReaderTraining) -> None:
    """Save a reader in the new folder `output`, trained on the training part of what `gather` wrote."""
    tune_process()
    torch.manual_seed(settings.seed)
    corpora = read_part(examples, "training")
    reader = _pretrained([example for corpus in corpora.values() for example in corpus], settings)
    mixed = _mix(corpora, settings.steps * settings.batch_size * WINDOW)
    ids, labels = _stream(reader, [example for corpus in mixed.values() for example in corpus])
    hardware, began = choose(), time.process_time()
    log.info("Training on %d subwords in %s", len(ids), hardware.precision)
    reader.to(hardware.device, hardware.products)
    losses: list[float] = []

    def report(step: int, loss: float) -> None:
        losses.append(loss)
        if len(losses) * _REPORTS >= settings.steps:
            log.info("Step %d of %d: loss %.4f", step, settings.steps, fmean(losses))
            losses.clear()

    fit(
        reader,
        batches(ids, labels, WINDOW, settings.batch_size),
        settings.steps,
        lambda name: settings.learning_rate if name.startswith("encoder.") else settings.head_learning_rate,
        report,
    )
    record = {
        "settings": settings.model_dump(),
        "words": {name: sum(len(example.words) for example in corpus) for name, corpus in mixed.items()},
        "hardware": hardware.describe(),
        "cpu_seconds": round(time.process_time() - began),
    }
    with atomic(output) as folder:
        folder.mkdir()
        (folder / WEIGHTS).write_bytes(save(pack(reader.state_dict(), coarse=[_TABLE])))
        (folder / VOCABULARY).write_text("".join(f"{piece}\n" for piece in reader.vocabulary), encoding="utf-8")
        write_record(folder / SHAPE, KIND, VERSION, {"shape": reader.shape, **record})


def first_words(examples: Sequence[Example], words: float) -> list[Example]:
    """As many of the first examples as it takes to have so many words."""
    taken = []
    for example in examples:
        if words > 0:
            taken.append(example)
        words -= len(example.words)
    return taken


def _mix(corpora: dict[str, list[Example]], subwords: int) -> dict[str, list[Example]]:
    """About one pass's worth of text. The transcripts make up for what other corpora lack."""
    words = subwords / 1.15
    mixed = {name: first_words(corpora.get(name, []), share * words) for name, share in _SHARES.items()}
    others = sum(len(example.words) for name in mixed if name != "transcripts" for example in mixed[name])
    return mixed | {"transcripts": first_words(corpora["transcripts"], words - others)}


def _pretrained(examples: Sequence[Example], settings: ReaderTraining) -> Reader:
    """The base model's lowest layers, with only the subwords that the examples use most."""
    name, role = settings.base_model, "a base model"
    base = load_network(name, transformers.BertModel, role, add_pooling_layer=False, num_hidden_layers=settings.layers)
    known: dict[str, int] = load_preprocessor(name, transformers.AutoTokenizer, role).get_vocab()
    vocabulary = _commonest(sorted(known, key=known.__getitem__), examples, settings.vocabulary)
    shape: dict[str, Any] = {key: getattr(base.config, key) for key in _SHAPE}
    reader = Reader(vocabulary, shape)
    weights = base.state_dict()
    table, positions = _TABLE.removeprefix("encoder."), "embeddings.position_embeddings.weight"
    # The table is rounded now and never trained, so that the layers learn from it as it will be stored.
    weights |= unpack(pack({table: weights[table][[known[piece] for piece in vocabulary]]}, coarse=[table]))
    weights[positions] = weights[positions][: WINDOW + 2]
    reader.encoder.load_state_dict(weights)
    reader.get_parameter(_TABLE).requires_grad_(False)
    return reader


def _commonest(pieces: list[str], examples: Sequence[Example], size: int) -> list[str]:
    """Single letters are always kept, so any word can be spelt. A subword counts once for each text that has it."""
    tokenizer = subword_tokenizer(pieces)
    counts = Counter[str]()
    for word, count in Counter(word for example in examples for word in set(example.words)).items():
        counts.update(dict.fromkeys(tokenizer.encode(word).tokens, count))
    usable = [piece for piece in pieces if piece.isascii() and not (piece.startswith("[") and len(piece) > 1)]
    usable.sort(key=lambda piece: (len(piece.removeprefix("##")) > 1, -counts[piece]))
    return [*SPECIAL, *usable][:size]


def _stream(reader: Reader, examples: Sequence[Example]) -> tuple[Tensor, Tensor]:
    """The subwords of all examples in a row, and their labels."""
    ids, labels = [], []
    for example in examples:
        subwords, last = reader.encode(example.words)
        ids.append(subwords)
        labels.append(torch.full_like(subwords, UNKNOWN))
        labels[-1][last] = torch.from_numpy(example.labels)
    return torch.cat(ids), torch.cat(labels)
