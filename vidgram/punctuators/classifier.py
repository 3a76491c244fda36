"""Sentence boundaries in unpunctuated speech, from any Hugging Face token classifier."""

import hashlib
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
import transformers
from torch.nn.utils.rnn import pad_sequence

from vidgram.base.errors import InputError
from vidgram.neural.hardware import choose
from vidgram.neural.hub import load_network, load_preprocessor
from vidgram.punctuators.tagging import windows
from vidgram.subtitles.settings import HarvestSettings
from vidgram.subtitles.speech import Speech
from vidgram.text.boundaries import bare

_MAX_WINDOW = 256
_BATCH_SUBWORDS = {"cpu": 2048, "cuda": 32768}
_END_NAMES = re.compile(r"PERIOD|FULL_?STOP|QUESTION|EXCLAM|^(?:[BI]-)?(?:EOS|END|STOP)$")


class Subwords(NamedTuple):
    ids: np.ndarray
    """(subwords,) without special tokens."""
    labelled: np.ndarray
    """(words,) the position in `ids` that bears each word's label, or -1 if the tokenizer drops the word."""


def encode(tokenizer: Any, words: Sequence[str], labelled_subword: str = "first") -> Subwords:
    encoding = tokenizer(list(words), is_split_into_words=True, add_special_tokens=False, verbose=False)
    owners = np.array(encoding.word_ids(), dtype=np.int64)
    found = np.unique(owners)
    labelled = np.full(len(words), -1)
    if labelled_subword == "first":
        labelled[found] = np.searchsorted(owners, found)
    else:
        labelled[found] = np.searchsorted(owners, found, side="right") - 1
    return Subwords(np.array(encoding["input_ids"], dtype=np.int64), labelled)


def special_tokens(tokenizer: Any) -> tuple[list[int], list[int]]:
    """The ids that the model expects before and after a window."""
    encoding = tokenizer(["a"], is_split_into_words=True)
    inside = [at for at, word in enumerate(encoding.word_ids()) if word is not None]
    return encoding["input_ids"][: inside[0]], encoding["input_ids"][inside[-1] + 1 :]


def end_labels(labels: dict[int, str], named: Sequence[str] = ()) -> list[int]:
    """The labels that end a sentence: those `named`, or else those like `.`, `?`, `.U` and `I-PERIOD`."""
    if named:
        ends = [index for index, label in labels.items() if label in named]
    else:
        ends = [
            index for index, label in labels.items() if set(label) & set(".?!。") or _END_NAMES.search(label.upper())
        ]
    if not ends or not set(named) <= set(labels.values()):
        raise InputError(
            f"The punctuator's labels are {', '.join(map(repr, labels.values()))}. "
            "Set sentence_end_labels to those of them that end a sentence."
        )
    return ends


class Punctuator:
    """A sentence ends at a word where the labels that end one have over half the probability."""

    def __init__(self, model: Any, tokenizer: Any, settings: HarvestSettings) -> None:
        self.identity: dict[str, str] = {}
        """The `name`, `version` and `kind` of a model that was loaded."""
        self._hardware = choose()
        self._model = model.to(self._hardware.device).eval()
        self._tokenizer = tokenizer
        self._language, self._labelled_subword = settings.language, settings.labelled_subword
        self._ends = end_labels(model.config.id2label, settings.sentence_end_labels)
        self._before, self._after = special_tokens(tokenizer)
        # RoBERTa's positions start at 2.
        positions = getattr(model.config, "max_position_embeddings", _MAX_WINDOW) - 2
        self._window = min(_MAX_WINDOW, positions, tokenizer.model_max_length) - len(self._before + self._after)

    @classmethod
    def load(cls, name: str, settings: HarvestSettings) -> "Punctuator":
        """The punctuator of a hub name or folder."""
        model = load_network(name, transformers.AutoModelForTokenClassification, "a punctuator")
        # Byte-level tokenizers spell a word differently after a space, and the words come without theirs.
        tokenizer = load_preprocessor(name, transformers.AutoTokenizer, "a punctuator", add_prefix_space=True)
        if not tokenizer.is_fast:
            raise InputError(f"The model {name} has no fast tokenizer (tokenizer.json) to map subwords to words.")
        punctuator = cls(model, tokenizer, settings)
        punctuator.identity = {
            "name": name,
            "version": _digest(model),
            "kind": getattr(model.config, "punctuator_kind", "published"),
            "transformers": transformers.__version__,
        }
        return punctuator

    def restore(self, speeches: Sequence[Speech]) -> list[list[bool]]:
        return self.sentence_ends([[bare(word, self._language) for word in speech.words] for speech in speeches])

    def sentence_ends(self, texts: Sequence[Sequence[str]]) -> list[list[bool]]:
        """One flag for each word of each text. Words are in lower case, without punctuation."""
        encoded = [encode(self._tokenizer, words, self._labelled_subword) for words in texts]
        # One place more than there are subwords: it stays False, for the words at position -1.
        flags = [np.zeros(len(text.ids) + 1, dtype=bool) for text in encoded]
        jobs = [
            (text.ids[start : start + self._window], first - start, found[first:stop])
            for text, found in zip(encoded, flags, strict=True)
            for start, first, stop in windows(len(text.ids), self._window, self._window // 8)
        ]
        jobs.sort(key=lambda job: -len(job[0]))
        size = max(1, _BATCH_SUBWORDS[self._hardware.device.type] // self._window)
        for at in range(0, len(jobs), size):
            batch = jobs[at : at + size]
            for (_, offset, decided), row in zip(batch, self._classify([job[0] for job in batch]), strict=True):
                decided[:] = row[offset : offset + len(decided)]
        return [found[text.labelled].tolist() for text, found in zip(encoded, flags, strict=True)]

    @torch.inference_mode()
    def _classify(self, rows: list[np.ndarray]) -> np.ndarray:
        """(rows, at least the longest row): whether a sentence ends at each subword."""
        framed = [torch.tensor([*self._before, *row.tolist(), *self._after]) for row in rows]
        ids = pad_sequence(framed, batch_first=True, padding_value=self._tokenizer.pad_token_id or 0)
        mask = pad_sequence([torch.ones_like(row) for row in framed], batch_first=True)
        device = self._hardware.device
        with self._hardware.autocast():
            logits = self._model(input_ids=ids.to(device), attention_mask=mask.to(device)).logits
        ends = logits.float().softmax(-1)[:, len(self._before) :, self._ends].sum(-1) > 0.5
        return ends.cpu().numpy()


def _digest(model: Any) -> str:
    """A version that a hub name and a folder both have: a hash of the weights."""
    digest = hashlib.sha256()
    for _, weight in sorted(model.named_parameters()):
        digest.update(weight.detach().cpu().contiguous().numpy().data)
    return f"sha256:{digest.hexdigest()[:16]}"
