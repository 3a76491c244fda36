"""Telling reference trees from a parser's output that was saved beside them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from vidgram.base.errors import InputError
from vidgram.evaluation.trees import Tree, read_trees, tree_files

_INDUCED_PHRASE, _INDUCED_TAG = re.compile(r"N\d+"), re.compile(r"T\d+")
_REPEATED_SHARE = 0.9
"""Two files that share so many of either one's sentences hold one text twice."""
_FEWEST_REPEATED = 5
"""A few short sentences may be the same by chance."""


def is_induced(tree: Tree) -> bool:
    """Whether its labels are the numbered symbols of one of our grammars."""
    has_numbered_tags = bool(tree.spans and tree.tags) and all(map(_INDUCED_TAG.fullmatch, tree.tags or ()))
    return has_numbered_tags and all(_INDUCED_PHRASE.fullmatch(span.label) for span in tree.spans)


def read_references(path: Path) -> Iterator[Tree]:
    """The trees of a file, or of a folder's files. A folder that also holds a parser's output is refused."""
    files = tree_files(path) if path.is_dir() else []
    refuse_parses(files)
    for file in files or [path]:
        yield from read_trees(file)


def refuse_parses(files: Sequence[Path]) -> None:
    """Stop if one of several files of references was written by a grammar, or has another's sentences again."""
    if len(files) < 2:
        return
    advice = "Move the parser's output elsewhere, or name the files of references one by one."
    first_seen: dict[int, Path] = {}
    sizes: dict[Path, int] = {}
    for file in files:
        trees = list(read_trees(file))
        if any(map(is_induced, trees)):
            raise InputError(f"{file} holds a grammar's own trees, and lies among the references. {advice}")
        # Only the letters count, since a parser's copy may lack capitals and punctuation.
        sentences = {hash(tuple(filter(str.isalpha, map(str.lower, tree.words)))) for tree in trees}
        sizes[file] = len(sentences)
        shared = Counter(first_seen[sentence] for sentence in sentences if sentence in first_seen)
        for other, count in shared.items():
            if count >= max(_FEWEST_REPEATED, _REPEATED_SHARE * min(sizes[file], sizes[other])):
                raise InputError(f"{other} and {file} have {count:,} sentences in common as references. {advice}")
        first_seen |= dict.fromkeys(sentences, file)
