"""Bringing a reference tree and a predicted one onto the same words."""

import unicodedata
from dataclasses import replace
from functools import lru_cache
from itertools import compress, product

from vidgram.evaluation.treebank import is_punctuation, plain, roles, select
from vidgram.evaluation.trees import Tree, escape

CURRENCY_TAGS = ("$", "#")

_SAME_LETTERS = str.maketrans({"\u0131": "i", "\u0307": None, "\u2019": "'"})


def align(reference: Tree, prediction: Tree, *, raw: bool, currency: bool) -> tuple[Tree, Tree] | None:
    """Both trees over the words that count, or None if they are of different sentences.

    Of a `raw` reference the spoken words count, and without `currency` none that has its tags. A parser may have
    been given the traces, or the punctuation, or both or neither, and its tags say nothing sure.
    """
    kept = [role == "word" for role in roles(reference)] if raw else _all(reference)
    if reference.tags and not currency:
        kept = [keep and tag not in CURRENCY_TAGS for keep, tag in zip(kept, reference.tags, strict=True)]
    # An empty tree is a parser's failure, and a reference may come from a parser too.
    if not reference.words or not prediction.words:
        return select(reference, kept), Tree((), ())
    if reference.words == prediction.words:
        return select(reference, kept), select(prediction, kept)
    reference_keys, predicted_keys = _keys(reference), _keys(prediction)
    parts = [_all(reference), kept, *(_readings(reference) if raw else [])]
    for given, read in product(parts, [_all(prediction), *(_readings(prediction) if raw else [])]):
        if list(compress(reference_keys, given)) == list(compress(predicted_keys, read)):
            return select(reference, kept), select(select(prediction, read), list(compress(kept, given)))
    return None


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
