"""Bringing a reference tree and a predicted one onto the same words."""

import unicodedata
from dataclasses import replace
from functools import lru_cache
from itertools import compress, product
from typing import NamedTuple

from vidgram.evaluation.treebank import is_punctuation, plain, roles, select
from vidgram.evaluation.trees import Span, Tree, escape

_SAME_LETTERS = str.maketrans({"\u0131": "i", "\u0307": None, "\u2019": "'"})


class Aligned(NamedTuple):
    """A reference and a prediction over the same words."""

    reference: Tree
    prediction: Tree
    unseen: int = 0
    """How many of these words the prediction lacked."""


def align(reference: Tree, prediction: Tree, kept: list[bool], *, raw: bool) -> Aligned | None:
    """Both trees over the reference's words that are `kept`, or None if they are of different sentences.

    Of a `raw` reference a parser may have been given the traces, or the punctuation, or both or neither, and the
    parser's tags say nothing sure.
    """
    counted = select(reference, kept)
    # An empty tree is a parser's failure, and a reference may come from a parser too.
    if not reference.words or not prediction.words:
        return Aligned(counted, Tree((), ()))
    if reference.words == prediction.words:
        return Aligned(counted, select(prediction, kept))
    reference_keys, predicted_keys = _keys(reference), _keys(prediction)
    parts, readings = [_all(reference), kept], [_all(prediction)]
    if raw:
        parts += [[role != "trace" for role in roles(reference)], *_readings(reference)]
        readings += _readings(prediction)
    for given, read in product(parts, readings):
        if list(compress(reference_keys, given)) == list(compress(predicted_keys, read)):
            shared = select(select(prediction, read), list(compress(kept, given)))
            seen = list(compress(given, kept))
            return Aligned(counted, _spread(shared, counted.words, seen), seen.count(False))
    return None


def _spread(prediction: Tree, words: tuple[str, ...], seen: list[bool]) -> Tree:
    """The prediction over all `words`. One that it has not `seen` joins the smallest phrase around it."""
    if all(seen):
        return prediction
    places, spans = list(compress(range(len(words)), seen)), []
    for start, end, label in prediction.spans:
        if end - start == len(places):
            spans.append(Span(0, len(words), label))
        else:
            spans.append(Span(places[start], places[end - 1] + 1, label))
    return Tree(words, tuple(spans))


def onto(reference: Tree, prediction: Tree) -> Tree | None:
    """The prediction over exactly the reference's words, or None if it lacks one or has a further spoken word."""
    if not reference.words or not prediction.words:
        return Tree((), ())
    wanted, kept = _keys(reference)[::-1], []
    for word, key, role in zip(prediction.words, _keys(prediction), roles(prediction), strict=True):
        kept.append(wanted[-1:] == [key])
        if kept[-1]:
            wanted.pop()
        elif role == "word" and any(map(str.isalnum, word)):
            return None
    return None if wanted else replace(select(prediction, kept), words=reference.words)


def _all(tree: Tree) -> list[bool]:
    return [True] * len(tree.words)


def _readings(tree: Tree) -> list[list[bool]]:
    """The spoken words; those with the symbols that only a tag shows to be punctuation; and with the traces too."""
    found, no_marks = roles(tree), [not is_punctuation(word) for word in tree.words]
    overt = [keep and role != "trace" for keep, role in zip(no_marks, found, strict=True)]
    return [[role == "word" for role in found], overt, no_marks]


def _keys(tree: Tree) -> list[str]:
    return list(map(_key, tree.words))


@lru_cache(maxsize=2**16)
def _key(word: str) -> str:
    """The same for each way to spell a word: with or without escapes and capitals, by any language's rules."""
    return unicodedata.normalize("NFD", escape(plain(word)).casefold()).translate(_SAME_LETTERS)
