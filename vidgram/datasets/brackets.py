"""The package's model-labelled reference trees. They are stored without words, which are the benchmarks' own."""

import csv
import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from vidgram.base.errors import InputError
from vidgram.base.files import read_lines
from vidgram.evaluation.trees import Tree, read_trees

PREFIX = "vidgram:"
"""Of such a name, where a config could name a file of trees."""
FOLDER = Path(__file__).with_name("references")


class Brackets(NamedTuple):
    file: Path
    """Trees with `_` for each word."""
    source: str
    """Which captions they are of, for messages."""
    captions: int
    every: int
    """The trees are those of the first caption and of every so many after it."""
    words_sha256: str

    def joined(self, captions: Sequence[tuple[str, ...]], place: str) -> Iterator[Tree]:
        """The trees over the words of `captions`, which are all those of the split, as they were read from `place`."""
        chosen = captions[:: self.every]
        if len(captions) != self.captions:
            fault = f"It gives {len(captions):,} captions, and there must be {self.captions:,}"
        elif (found := words_digest(chosen)) != self.words_sha256:
            fault = (
                f"Its words have the SHA-256 {found}, and {self.words_sha256} was expected. The copy has been edited "
                "or reordered, or this version of spaCy cuts its words differently"
            )
        else:
            trees = read_trees(self.file, labelled=True)
            return (replace(tree, words=words) for tree, words in zip(trees, chosen, strict=True))
        raise InputError(
            f"{place} does not hold the captions that vidgram's trees were made for: {self.source}. {fault}. "
            "Check the benchmark's `captions`, or set its `trees` to null to have Benepar parse them."
        )


def packaged_brackets() -> dict[str, Brackets]:
    """By their names in a config."""
    return {
        PREFIX + row["name"]: Brackets(
            FOLDER / f"{row['name']}.trees.gz",
            row["source"],
            int(row["captions"]),
            int(row["every"]),
            row["words_sha256"],
        )
        for row in csv.DictReader(read_lines(FOLDER / "index.tsv"), delimiter="\t")
    }


def words_digest(sentences: Iterable[Sequence[str]]) -> str:
    """The SHA-256 of a UTF-8 file with a line for each sentence, and blanks between its words."""
    return hashlib.sha256("".join(" ".join(words) + "\n" for words in sentences).encode()).hexdigest()
