"""Another tool's trees, brought onto the words of a benchmark so that they are scored as ours are."""

from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path

from vidgram.base.errors import InputError
from vidgram.evaluation.alignment import onto
from vidgram.evaluation.trees import Tree, read_trees, write_trees


def import_trees(source: Path, references: Path, output: Path) -> None:
    """`source` must have a tree for each of the `references`, in their order."""
    if not source.exists():
        raise InputError(f"{source} is missing. It should hold a tree for each sentence of {references.stem}.")
    write_trees(_on_their_words(source, references), output)


def _on_their_words(source: Path, references: Path) -> Iterator[Tree]:
    advice = "It needs one tree for each of the benchmark's, in the same order, and (()) where the tool failed."
    pairs = zip_longest(read_trees(references), read_trees(source))
    for number, (reference, given) in enumerate(pairs, 1):
        if reference is None or given is None:
            counts = number - 1, number + sum(1 for _ in pairs)
            theirs, ours = counts if given is None else counts[::-1]
            raise InputError(
                f"The trees of {source} number {theirs:,}, and those of {references.stem} {ours:,}. {advice}"
            )
        if (tree := onto(reference, given)) is None:
            raise InputError(
                f"{source}, tree {number:,} has the words {' '.join(given.words)!r}, but that of {references.stem} "
                f"has {' '.join(reference.words)!r}. Only capitals, traces and further punctuation may differ. {advice}"
            )
        yield tree
