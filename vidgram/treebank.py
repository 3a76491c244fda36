"""Penn Treebank conventions, and how to take them out of a tree."""

import re
import unicodedata
from functools import cache
from itertools import accumulate

from vidgram.trees import Span, Tree

_TRACE = "-NONE-"
_BRACKET_WORDS = {"-LRB-", "-RRB-", "-LSB-", "-RSB-", "-LCB-", "-RCB-"}


@cache
def category(label: str) -> str:
    """`label` without function tags and indices: NP-SBJ-1 and NP=2 are NP. -LRB- stays as it is."""
    return label if label.startswith("-") else re.split(r"[-=|]", label)[0]


def _is_punctuation(word: str) -> bool:
    # By the word and not its tag, so that a reference and a prediction lose the same words.
    return word.upper() in _BRACKET_WORDS or all(
        character == "`" or unicodedata.category(character).startswith("P") for character in word
    )


def normalise(tree: Tree, *, keep_punctuation: bool = False, keep_case: bool = False) -> Tree:
    """`tree` without traces, function tags, punctuation or capitals. Phrases left with no word go too."""
    tags = tree.tags or ("",) * len(tree.words)
    kept = [
        tag != _TRACE and (keep_punctuation or not _is_punctuation(word))
        for word, tag in zip(tree.words, tags, strict=True)
    ]
    position = list(accumulate(kept, initial=0))
    indices = [index for index, keep in enumerate(kept) if keep]
    # The treebank writes 1/2 as 1\/2.
    words = (tree.words[index].replace("\\/", "/").replace("\\*", "*") for index in indices)
    return Tree(
        tuple(word if keep_case or word in _BRACKET_WORDS else word.lower() for word in words),
        tuple(
            Span(position[start], position[end], category(label))
            for start, end, label in tree.spans
            if position[start] < position[end]
        ),
        tuple(tags[index] for index in indices) if tree.tags else None,
    )
