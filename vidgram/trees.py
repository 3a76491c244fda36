"""Constituency trees as spans, and their bracket notation.

Nothing here recurses.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from vidgram.errors import InputError
from vidgram.files import atomic, read_lines, walk

if TYPE_CHECKING:
    import nltk

BLANK = "X"
"""Written in place of a missing label or tag."""

MAX_WORDS, MAX_DEPTH = 5_000, 10_000
"""Of a tree that is read. A baseline's tree is as deep as it is long."""
MAX_PARSED_WORDS = 300
"""A longer sentence gets a flat tree."""
SUFFIXES = (".mrg", ".ptb", ".trees", ".tree")

# The Penn Treebank's copyright notice, the Chinese Treebank's SGML, and comments.
_ASIDE = re.compile(r"\s*(?:\*x\*|</?[A-Za-z]|#|%%|;;)")
_TREES_TO_DECIDE_NOTATION = 1000
_UNSAFE = re.compile(r"[\s()]")
_ESCAPES = {"(": "-LRB-", ")": "-RRB-"}
_OPENING = re.compile(r"\((\s*)([^\s()]+)")


class Span(NamedTuple):
    """The constituent over `words[start:end]`."""

    start: int
    end: int
    label: str = ""


def escape(word: str) -> str:
    """`word` as one token of bracket notation: brackets are -LRB- and -RRB-, and a space is `_`."""
    return _UNSAFE.sub(lambda match: _ESCAPES.get(match[0], "_"), word)


@dataclass(frozen=True, slots=True)
class Tree:
    """Words, the phrases over them and, if known, a tag for each word.

    Spans may come in any order, except that a unary chain lists its outermost node first.
    """

    words: tuple[str, ...]
    spans: tuple[Span, ...]
    tags: tuple[str, ...] | None = None

    def brackets(self) -> str:
        """One line in Penn Treebank notation, with a root over all words and a tag on each."""
        length = len(self.words)
        spans = sorted(self.spans, key=lambda span: (span.start, -span.end))
        if not spans or spans[0][:2] != (0, length):
            spans.insert(0, Span(0, length))
        if not length:
            return f"({escape(spans[0].label) or BLANK} )"

        openings, closings = [""] * length, [""] * length
        enclosing_ends = [length]
        for start, end, label in spans:
            while len(enclosing_ends) > 1 and enclosing_ends[-1] <= start:
                enclosing_ends.pop()
            if not 0 <= start < end <= enclosing_ends[-1]:
                raise ValueError(f"The span [{start}, {end}) does not fit into a tree over {self.words}.")
            enclosing_ends.append(end)
            openings[start] += f"({escape(label) or BLANK} "
            closings[end - 1] += ")"

        leaves = zip(openings, self.tags or [""] * length, self.words, closings, strict=True)
        line = " ".join(
            f"{opening}({escape(tag) or BLANK} {escape(word) or '_'}){closing}"
            for opening, tag, word, closing in leaves
        )
        # NLTK would take a word's last backslash as escaping the bracket after it.
        return line.replace("\\)", "\\ )")

    def nltk(self) -> "nltk.Tree":
        """The same tree for NLTK, with the words as they are."""
        import nltk

        words = iter(self.words)
        return nltk.Tree.fromstring(self.brackets(), read_leaf=lambda _: next(words))


def write_trees(trees: Iterable[Tree], path: Path) -> None:
    with atomic(path) as partial, partial.open("w", encoding="utf-8") as file:
        file.writelines(tree.brackets() + "\n" for tree in trees)


def tree_files(folder: Path) -> list[Path]:
    return [folder / name for name, _ in walk(folder) if name.lower().endswith(SUFFIXES)]


def read_trees(path: Path, labelled: bool | None = None) -> Iterator[Tree]:
    """The trees of a file, or of a folder's `tree_files`, with their words as they stand and spans from the root down.

    A tree may take several lines, and blank lines mean nothing. `labelled` says whether the token after an
    opening bracket is a label or a word; by default a file's first trees decide for all of it.
    """
    if path.is_dir():
        if not (files := tree_files(path)):
            raise InputError(f"{path} has no file that ends in {', '.join(SUFFIXES)}.")
        for file in files:
            yield from read_trees(file, labelled)
        return
    texts = _bracketed_texts(path)
    first = list(islice(texts, _TREES_TO_DECIDE_NOTATION))
    if labelled is None:
        labelled = _has_labels("\n".join(text for _, text in first), path)
    for line, text in chain(first, texts):
        try:
            yield from _parse(text, labelled)
        except ValueError as error:
            raise InputError(f"{path}, line {line}: {error}") from error


def _bracketed_texts(path: Path) -> Iterator[tuple[int, str]]:
    """Runs of lines whose brackets balance, each with the number of its first line."""
    lines: list[str] = []
    depth = first = 0
    for number, line in enumerate(read_lines(path), 1):
        if not lines:
            if _ASIDE.match(line):
                continue
            first = number
        lines.append(line)
        depth += line.count("(") - line.count(")")
        if depth > MAX_DEPTH:
            raise InputError(f"{path}, line {first}: this tree is never closed, or over {MAX_DEPTH:,} levels deep.")
        if depth <= 0:
            if text := " ".join(lines).strip():
                yield first, text
            lines, depth = [], 0
    if lines:
        raise InputError(
            f"{path}, line {first}: this tree is never closed. Write a bracket in a word as -LRB- or -RRB-."
        )


def _tokens(text: str) -> list[str]:
    return text.replace("(", " ( ").replace(")", " ) ").split()


def _has_labels(text: str, path: Path) -> bool:
    """Whether `(a b)` means the word b tagged a, and not two words. docs/scoring.md gives the rules."""
    openings = _OPENING.findall(text)
    shapes = set(_bracket_shapes(text))
    if not openings or any(shape.startswith("b") and "w" in shape for shape in shapes):
        return False
    # Some slack, for the odd label such as NP-tmp.
    capitals = sum(head.isascii() and head == head.upper() for _, head in openings) >= 0.9 * len(openings)
    all_tagged = all(re.fullmatch("ww|w?b*", shape) for shape in shapes)
    like_treebank = all_tagged and any(shape.startswith("wbb") for shape in shapes)
    if all(space for space, _ in openings):
        return capitals and like_treebank
    # Capitals in ((A DOG) (SAW (A CAT))) are words: a treebank has no two phrases in a bracket without a label.
    if (like_treebank and not capitals) or (capitals and "bb" in shapes and not like_treebank):
        raise InputError(
            f"{path}: cannot tell whether {openings[0][1]!r} is a label or a word. Write labels in capitals "
            "or, in trees without labels, put a space after each opening bracket."
        )
    return capitals


def _bracket_shapes(text: str) -> Iterator[str]:
    """What each pair of brackets holds: `w` for a token and `b` for a bracket, so `(a (b c))` has `wb`."""
    shapes = [""]
    for token in _tokens(text):
        if token == "(":
            shapes[-1] += "b"
            shapes.append("")
        elif token != ")":
            shapes[-1] += "w"
        elif len(shapes) > 1:
            yield shapes.pop()


def _parse(text: str, labelled: bool) -> Iterator[Tree]:
    words: list[str] = []
    tags: list[str] = []
    nodes: list[list] = []  # start, end and label, in the order of their opening brackets
    unclosed: list[list] = []
    previous = ""
    for token in _tokens(text):
        if token == "(":
            nodes.append([len(words), None, ""])
            unclosed.append(nodes[-1])
            if len(unclosed) > MAX_DEPTH:
                raise ValueError(f"this tree is over {MAX_DEPTH:,} levels deep.")
        elif not unclosed:
            found = "a closing bracket too many" if token == ")" else f"{token[:40]!r} outside brackets"
            raise ValueError(f"found {found}. Expected trees, such as (S (NP (X a) (X dog)) (X barks)).")
        elif token == ")":
            node = unclosed.pop()
            node[1] = len(words)
            if labelled and node is nodes[-1] and node[1] - node[0] == 1 and previous != ")":
                tags[-1] = nodes.pop()[2]
            if not unclosed:
                spans = tuple([Span(*node) for node in nodes if node[0] < node[1]])
                yield Tree(tuple(words), spans, tuple(tags) if any(tags) else None)
                words, tags, nodes = [], [], []
        elif labelled and previous == "(":
            nodes[-1][2] = token
        else:
            words.append(token)
            tags.append("")
            if len(words) > MAX_WORDS:
                raise ValueError(f"this tree has more than {MAX_WORDS:,} words.")
        previous = token
