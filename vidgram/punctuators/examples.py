"""Texts whose sentence ends are known, as a punctuator learns from them and is scored on them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vidgram.text.boundaries import bare, sentence_spans

NOTHING, COMMA, END = LABELS = range(3)
"""What follows a word. Commas are learnt only because they teach where clauses meet."""
UNKNOWN = -100

_COMMAS = tuple(",;:、،\uff0c\uff1b\uff1a")
_LONGEST_SENTENCE = 100
"""Words. A longer run is a stretch where the transcriber left the marks out."""


class Example(NamedTuple):
    name: str
    words: list[str]
    """In lower case, without punctuation."""
    labels: np.ndarray
    """(words,)"""
    timing: np.ndarray | None = None
    """(words, FEATURES)"""


def labelled(name: str, words: Sequence[str], ends: Sequence[bool], language: str = "en") -> Example:
    """The example that punctuated words give."""
    labels = np.where(ends, END, [COMMA if word.endswith(_COMMAS) else NOTHING for word in words])
    for first, stop in sentence_spans(ends):
        if stop - first > _LONGEST_SENTENCE:
            labels[first:stop] = UNKNOWN
    return Example(name, [bare(word, language) for word in words], labels.astype(np.int64))


def without_repeats(example: Example) -> Example:
    """Each sentence once, and no stretch without marks. Timing is lost."""
    sentences: dict[tuple[str, ...], np.ndarray] = {}
    known = example.labels != UNKNOWN
    words, labels = [word for word, kept in zip(example.words, known, strict=True) if kept], example.labels[known]
    for first, stop in sentence_spans((labels == END).tolist()):
        sentences.setdefault(tuple(words[first:stop]), labels[first:stop])
    said = [word for sentence in sentences for word in sentence]
    return Example(example.name, said, np.concatenate([labels[:0], *sentences.values()]))


def boundary_scores(examples: Sequence[Example], found: Sequence[np.ndarray]) -> dict[str, float]:
    """Precision, recall and F1 in percent. A text's last word ends a sentence anyway, and is not counted."""
    labels = np.concatenate([example.labels[:-1] for example in examples])
    predicted = np.concatenate([flags[:-1] for flags in found]) & (labels != UNKNOWN)
    true = labels == END
    right = int((true & predicted).sum())
    return {
        "precision": 100 * right / max(1, int(predicted.sum())),
        "recall": 100 * right / max(1, int(true.sum())),
        "f1": 200 * right / max(1, int(true.sum() + predicted.sum())),
        "boundaries": int(true.sum()),
    }
