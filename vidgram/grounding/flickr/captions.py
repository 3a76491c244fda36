"""All that training needs of the captions, worked out once: word pieces' states, nouns, and negative nouns."""

import json
import logging
import random
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from vidgram.base.errors import InputError
from vidgram.base.files import atomic, read_record, write_record
from vidgram.grounding.flickr.entities import Caption
from vidgram.grounding.settings import CaptionSettings
from vidgram.media.archives import open_members
from vidgram.neural.hardware import Hardware
from vidgram.video.store import map_rows, write_rows

VERSION = 1
MAX_CONTENT_PIECES = 6
_BATCH = 32

log = logging.getLogger(__name__)


class Encoded(NamedTuple):
    """A caption whose word pieces are the rows `first` to `first + pieces` of the states."""

    image: str
    size: tuple[int, int]
    first: int
    pieces: int
    content: list[int]
    """The pieces of its nouns and adjectives, which the word loss scores."""
    noun: int | None
    """The piece that has negatives. Only a training caption has one."""
    negatives: int | None
    """Their row."""
    phrases: list[tuple[int, int, list[list[int]]]]
    """The first piece, the end and the boxes of each phrase."""


class Captions:
    """What `encode_captions` wrote."""

    def __init__(self, folder: Path) -> None:
        index = read_record(folder / "index.json", "encoded-captions", VERSION)
        self.splits = {split: [Encoded(*entry) for entry in entries] for split, entries in index["splits"].items()}
        self.states, negatives = (
            map_rows(folder / f"{name}.npy", index[name]["shape"]) for name in ("states", "negatives")
        )
        self.negatives = negatives.reshape(len(negatives), index["negatives"]["shape"][1] // self.states.shape[1], -1)
        """(nouns, negatives, size)"""
        self.digests = [index[name]["digest"] for name in ("states", "negatives")]


def encode_captions(
    splits: Mapping[str, Sequence[Caption]], settings: CaptionSettings, output: Path, hardware: Hardware
) -> None:
    """Write the folder `output`. `settings` holds paths, or a hub's name."""
    reader, tagger = _Reader(settings.weights, hardware), _read_tagger(Path(settings.tagger))
    index: dict[str, list[Encoded]] = {split: [] for split in splits}
    ids: list[list[int]] = []
    slots: list[tuple[list[int], int]] = []
    nouns: set[int] = set()
    first = 0
    for split, captions in splits.items():
        for caption in tqdm(captions, f"Tagging {split}", disable=None):
            words = reader.pieces(caption.words)
            edges, pieces = [0, *accumulate(map(len, words))], [piece for word in words for piece in word]
            if not 0 < len(pieces) <= reader.model.config.max_position_embeddings - 2:
                raise InputError(
                    f"A caption of {caption.image} has {len(pieces)} word pieces, which the model cannot read."
                )
            tags = [tag[:2] for _, tag in tagger.tag(caption.words)] if split == "train" else []
            content = [p for at, tag in enumerate(tags) if tag in ("NN", "JJ") for p in range(edges[at], edges[at + 1])]
            # Only a noun of one piece can be predicted in one pass.
            own = [edges[at] for at, tag in enumerate(tags) if tag == "NN" and len(words[at]) == 1]
            own = [piece for piece in own if pieces[piece] != reader.tokenizer.unk_token_id]
            nouns.update(pieces[piece] for piece in own)
            noun = random.Random(" ".join(caption.words)).choice(own) if own else None
            phrases = [(edges[start], edges[end], boxes) for start, end, boxes in caption.phrases]
            row = None if noun is None else len(slots)
            entry = caption.image, caption.size, first, len(pieces), content[:MAX_CONTENT_PIECES], noun, row, phrases
            index[split].append(Encoded(*entry))
            slots += [] if noun is None else [(pieces, noun)]
            ids.append(pieces)
            first += len(pieces)
    if len(nouns) <= settings.candidates:
        raise InputError(
            f"The training captions have {len(nouns)} nouns, too few for {settings.candidates} candidates."
        )
    lacking = {
        "noun or adjective": sum(not entry.content for entry in index["train"]),
        "noun of one piece": len(index["train"]) - len(slots),
    }
    log.info("Training captions that one loss leaves out, for having no: %s", lacking)

    def states() -> Iterator[np.ndarray]:
        for at in tqdm(range(0, len(ids), _BATCH), "Captions", disable=None):
            for pieces, rows in zip(ids[at : at + _BATCH], reader.states(ids[at : at + _BATCH]), strict=True):
                yield rows[: len(pieces)].cpu().numpy()

    def negatives() -> Iterator[np.ndarray]:
        vocabulary = torch.tensor(sorted(nouns), device=hardware.device)
        for pieces, noun in tqdm(slots, "Negative nouns", disable=None):
            others = reader.substitutes(pieces, noun, vocabulary, settings.candidates)[: settings.negatives]
            yield reader.states([_with(pieces, noun, other) for other in others])[:, noun].cpu().numpy().reshape(1, -1)

    size = reader.model.config.hidden_size
    with atomic(output) as folder:
        folder.mkdir()
        written = {
            "states": write_rows(folder / "states.npy", states(), size, "<f2"),
            "negatives": write_rows(folder / "negatives.npy", negatives(), settings.negatives * size, "<f2"),
        }
        write_record(
            folder / "index.json", "encoded-captions", VERSION, written | {"lacking": lacking, "splits": index}
        )


def _with(pieces: list[int], place: int, piece: int) -> list[int]:
    return [*pieces[:place], piece, *pieces[place + 1 :]]


class _Reader:
    """A masked language model. Positions count a caption's own pieces, without the opening mark."""

    def __init__(self, weights: str, hardware: Hardware) -> None:
        from transformers import AutoModelForMaskedLM, AutoTokenizer

        from vidgram.neural.hub import load_network, load_preprocessor

        self.model = load_network(weights, AutoModelForMaskedLM, "a masked language model")
        self.tokenizer = load_preprocessor(weights, AutoTokenizer, "a masked language model")
        self.model.eval().to(hardware.device)
        self.hardware = hardware

    def pieces(self, words: list[str]) -> list[list[int]]:
        return self.tokenizer(words, add_special_tokens=False)["input_ids"]

    def states(self, captions: list[list[int]]) -> Tensor:
        """(captions, positions, size)"""
        return self._run(self.model.base_model, captions)

    def substitutes(self, pieces: list[int], place: int, nouns: Tensor, candidates: int) -> list[int]:
        """The likeliest other nouns in a place, by falling p(noun | the place masked) / p(noun | the caption).

        A synonym is likely even with the true noun in view, and so comes last (Gupta et al. 2020).
        """
        logits = self._run(self.model, [_with(pieces, place, self.tokenizer.mask_token_id), pieces])[:, place]
        others = nouns[nouns != pieces[place]]
        masked, visible = logits.log_softmax(1)[:, others]
        likeliest = masked.topk(candidates).indices
        return others[likeliest[(masked - visible)[likeliest].argsort(descending=True)]].tolist()

    @torch.inference_mode()
    def _run(self, network: Any, captions: list[list[int]]) -> Tensor:
        marked = [[self.tokenizer.cls_token_id, *pieces, self.tokenizer.sep_token_id] for pieces in captions]
        inputs = self.tokenizer.pad({"input_ids": marked}, return_tensors="pt").to(self.hardware.device)
        with self.hardware.autocast():
            return network(**inputs)[0][:, 1:].float()


def _read_tagger(path: Path) -> Any:
    """NLTK's perceptron, from the JSON files of its zip or folder."""
    from nltk.tag import PerceptronTagger

    try:
        with open_members(path, ["*.*.json"]) as members:
            parts = {name.suffixes[-2]: json.load(stream) for name, stream in members}
        return PerceptronTagger.decode_json_obj([parts[name] for name in (".weights", ".tagdict", ".classes")])
    except (KeyError, ValueError) as error:
        raise InputError(f"{path} is not NLTK's averaged_perceptron_tagger_eng: {error!r}.") from error
