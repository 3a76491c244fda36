"""What the scripts of Kim et al. (2019) do to a tree before they count its spans.

`process_ptb.py` of harvardnlp/compound-pcfg chooses the words by their tags, and `compare_trees.py` counts the spans.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice

from vidgram.evaluation.treebank import respelled, roles, select, with_rawness
from vidgram.evaluation.trees import TREES_TO_DECIDE, Tree

MAX_WORDS = 150
"""`compare_trees.py` skips a longer sentence."""

_WORD_TAGS = {
    *("CC", "CD", "DT", "EX", "FW", "IN", "JJ", "JJR", "JJS", "LS", "MD", "NN", "NNP", "NNPS", "NNS", "PDT", "POS"),
    *("PRP", "PRP$", "RB", "RBR", "RBS", "RP", "SYM", "TO", "UH", "VB", "VBD", "VBG", "VBN", "VBP", "VBZ"),
    *("WDT", "WP", "WP$", "WRB"),
}
"""The Penn Treebank's 36 parts of speech."""
_CURRENCY_TAGS = {"$", "#"}
_LATER_TAGS = {"ADD", "AFX", "GW", "NFP"}
"""Later English treebanks added these to the Penn Treebank's. The script knows none of them."""


def counted_words(references: Iterable[Tree], raw: bool | None = None) -> Iterator[tuple[Tree, list[bool]]]:
    """Each reference without its wrapper, and for each of its words whether it counts.

    With the Penn Treebank's tags, the tag alone decides. The script would leave no word of a treebank with other
    tags, so there the spoken words count too. If `raw` is false, every word counts.
    """
    references = iter(references)
    first = list(islice(references, TREES_TO_DECIDE))
    by_tag_alone = _has_penn_tags(first)
    for tree, looks_raw in with_rawness(chain(first, references)):
        tags = tree.tags or ("",) * len(tree.words)
        if raw is False:
            counts = [True] * len(tags)
        elif by_tag_alone and tree.tags:
            counts = [tag in _WORD_TAGS for tag in tags]
        elif raw or looks_raw:
            spoken = (role == "word" for role in roles(tree))
            counts = [
                tag in _WORD_TAGS or (is_spoken and tag not in _CURRENCY_TAGS)
                for tag, is_spoken in zip(tags, spoken, strict=True)
            ]
        else:
            counts = [tag not in _CURRENCY_TAGS for tag in tags]
        yield unwrapped(tree), counts


def cleaned(references: Iterable[Tree], *, lower_case: bool = False) -> Iterator[Tree]:
    """The references over the words that count, which are those to give to a parser."""
    for tree, counts in counted_words(references, raw=lower_case or None):
        yield select(respelled(tree, keep_case=not lower_case), counts)


def unwrapped(tree: Tree, label: str = "") -> Tree:
    """`tree` without the outer bracket of `( (S ...) )`, which NLTK removes as `process_ptb.py` reads a file."""
    if has_unary_root(tree) and tree.spans[0] == (0, len(tree.words), label):
        return replace(tree, spans=tree.spans[1:])
    return tree


def has_unary_root(tree: Tree) -> bool:
    """Whether the root's only child is a phrase. The script discards the root alone, so that child's span counts."""
    return sum(span[:2] == (0, len(tree.words)) for span in tree.spans) > 1


def _has_penn_tags(trees: Sequence[Tree]) -> bool:
    """Whether nine in ten spoken words have the Penn Treebank's tags. Other tag sets share a few, such as NN."""
    tagged = (zip(tree.tags, roles(tree), strict=True) for tree in trees if tree.tags)
    tags = [tag for tag, role in chain.from_iterable(tagged) if role == "word"]
    known = _WORD_TAGS | _CURRENCY_TAGS | _LATER_TAGS
    return bool(tags) and sum(tag in known for tag in tags) >= 0.9 * len(tags)
