"""What a treebank has beside the spoken words, and how to take it out of a tree."""

import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from itertools import accumulate, chain, compress, islice
from typing import Literal

from vidgram.evaluation.trees import TREES_TO_DECIDE, Span, Tree

log = logging.getLogger(__name__)

Role = Literal["word", "trace", "punctuation"]

_TRACE = "-NONE-"
_STARRED = re.compile(r"\*(?:[^*]+\*)?(?:-[A-Z])?(?:-\d+)?")
"""A trace where there is no tag for one: `*T*-1`, `*pro*`, `*`."""
_ASIDE_TAGS = {"UH", "INTJ", "SYM", "NFP"}
"""With these, `*sigh*` is a word."""
_SILENT = re.compile(r"S?C|P|W[A-Z]+P")
"""With these categories, `0` is a word that was left unsaid."""
_BRACKET_WORDS = {f"{mark}{side}{kind}B{mark}" for mark in "-=*" for side in "LR" for kind in "RSC"}
_PUNCTUATION_TAGS = {"PU", "PUNC", "PUNCT", "PONCT", "HYPH", ".", ",", "-LRB-", "-RRB-"}
_STOPS = re.compile("FULL STOP|COMMA$|QUESTION MARK|EXCLAMATION MARK|COLON|DANDA")


@cache
def category(label: str) -> str:
    """`label` without function tags and indices: NP-SBJ-1, NP=2 and NP^S are NP. -LRB- stays as it is."""
    return label if label.startswith("-") else re.split(r"[-=|^;]|(?<=\w)(?:[_:]|##)", label)[0]


def roles(tree: Tree) -> list[Role]:
    return list(map(_role, tree.words, _tags(tree)))


def _tags(tree: Tree) -> tuple[str, ...]:
    return tree.tags or ("",) * len(tree.words)


@lru_cache(maxsize=2**16)
def _role(word: str, tag: str) -> Role:
    if tag == _TRACE or (word == "0" and _SILENT.fullmatch(category(tag))):
        return "trace"
    # Tags differ between treebanks, so they only decide for symbols such as `~`.
    if is_punctuation(word) or (tag in _PUNCTUATION_TAGS and not any(map(str.isalnum, word))):
        return "punctuation"
    return "trace" if _STARRED.fullmatch(word) and tag not in _ASIDE_TAGS else "word"


def is_punctuation(word: str) -> bool:
    """A bracket among other marks, as in `:)`, is written with letters, and so counts as a word either way."""
    if word.upper() in _BRACKET_WORDS or word in ("(", ")"):
        return True
    return all(mark == "`" or (unicodedata.category(mark).startswith("P") and mark not in "()") for mark in word)


def is_raw(tree: Tree) -> bool:
    """Whether the tree shows that its treebank has traces or punctuation.

    One that was cleaned by its tags, as for most papers, keeps marks that are spoken, such as `%` and `&`.
    """
    others = [leaf for leaf in zip(tree.words, _tags(tree), roles(tree), strict=True) if leaf[2] != "word"]
    if any(tag == _TRACE or (role == "punctuation" and _is_unspoken(word, tag)) for word, tag, role in others):
        return True
    # Cleaning leaves the odd starred word behind, but no function tags.
    tags = [tag for word, tag, role in others if role == "trace" or word == "*"]
    return bool(tags) and any(category(label) != label for label in (*tags, *(span.label for span in tree.spans)))


def _is_unspoken(mark: str, tag: str) -> bool:
    has_its_tag = tag.upper() in _PUNCTUATION_TAGS or (tag not in ("", "_") and is_punctuation(tag))
    return has_its_tag or any(_STOPS.search(unicodedata.name(character, "")) for character in mark)


def with_rawness(trees: Iterable[Tree]) -> Iterator[tuple[Tree, bool]]:
    """Each tree, and whether it is from a raw treebank: by the first trees, or by any up to itself."""
    trees = iter(trees)
    first = list(islice(trees, TREES_TO_DECIDE))
    raw = any(map(is_raw, first))
    for tree in chain(first, trees):
        raw = raw or is_raw(tree)
        yield tree, raw


def spoken(trees: Iterable[Tree], *, normalised: bool = False) -> Iterator[Tree]:
    """A treebank's trees over the words that are scored. Those of one that has been cleaned stay as they are.

    With `normalised`, any treebank is cleaned, and loses its capitals too.
    """
    counts: Counter[Role] = Counter()
    for tree, raw in with_rawness(trees):
        if raw or normalised:
            counts.update(roles(tree))
            tree = normalise(tree, keep_case=not normalised)
        yield tree
    if counts["trace"] or counts["punctuation"]:
        log.info("Left out %s traces and %s punctuation marks.", f"{counts['trace']:,}", f"{counts['punctuation']:,}")


def normalise(tree: Tree, *, keep_case: bool = False) -> Tree:
    """`tree` without traces, function tags, punctuation or capitals. Phrases left with no word go too."""
    return respelled(select(tree, [role == "word" for role in roles(tree)]), keep_case=keep_case)


def respelled(tree: Tree, *, keep_case: bool) -> Tree:
    """`tree` without function tags or escapes and, unless `keep_case`, without capitals."""
    return replace(
        tree,
        words=tuple(word if keep_case or word in _BRACKET_WORDS else word.lower() for word in map(plain, tree.words)),
        spans=tuple(Span(start, end, category(label)) for start, end, label in tree.spans),
    )


def plain(word: str) -> str:
    r"""The Penn Treebank writes 1/2 as 1\/2."""
    return word.replace("\\/", "/").replace("\\*", "*")


def select(tree: Tree, kept: Sequence[bool]) -> Tree:
    """`tree` over the words that are `kept`."""
    if all(kept):
        return tree
    position = list(accumulate(kept, initial=0))
    spans = (Span(position[start], position[end], label) for start, end, label in tree.spans)
    return Tree(
        tuple(compress(tree.words, kept)),
        tuple(span for span in spans if span.start < span.end),
        tuple(compress(tree.tags, kept)) if tree.tags else None,
    )


def mirror_image(tree: Tree) -> Tree:
    """`tree` from right to left. Each word keeps its spelling."""
    length = len(tree.words)
    spans = tuple(Span(length - end, length - start, label) for start, end, label in tree.spans)
    return Tree(tree.words[::-1], spans, tree.tags and tree.tags[::-1])
