"""How treebanks and parsers write their brackets. docs/scoring.md gives the rules."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from vidgram.base.errors import InputError

MAX_DEPTH = 10_000
"""A baseline's tree is as deep as it is long."""

# The Penn Treebank's copyright notice, the Chinese Treebank's SGML, and comments.
_ASIDE = re.compile(r"\s*(?:\*x\*|</?[A-Za-z?!]|#|%%|;;|//)")
_NUMBERING = re.compile(r"\A(?:[^\s()]+\t|\d+[.:]? )\s*(?=\()")
"""A sentence's number or name before its tree."""
_COMMENT_START, _COMMENT_END = ("/*", "/~*"), ("*/", "*~/")
_FAILURES = {"SENTENCE_SKIPPED_OR_UNPARSABLE", "None", "null"}
"""Lines that parsers write in place of a tree."""
_BARE_BRACKETS = [
    # The German tag for quotes and dashes is `$(`.
    (re.compile(r"\(\$\((?= [^\s)]+\)| \)\))"), "($-LRB-"),
    (re.compile(r"\((-LRB-|\$-LRB-|PU|PUNCT) \(\)"), r"(\1 -LRB-)"),
    (re.compile(r"\((-RRB-|\$-LRB-|PU|PUNCT) \)\)"), r"(\1 -RRB-)"),
]
_OPENING = re.compile(r"\((\s*)([^\s()]+)")
_INNERMOST = re.compile(r"\(([^()]*)\)")
_UNTAGGED_ZERO = re.compile(r"\(0\)(?=\s*\()")
_WRAPPED = re.compile(r"\s*\(\s*\(")
_IDENTIFIER = re.compile(r"\(\s*ID\s[^()]*\)(?=\s*\)\s*$)")
_DASH = re.compile("</?dash/?>")
_MARKUP = {"CODE", "ID", "METADATA", "VERSION"}
_USUAL_LABELS = {"s", "smain", "np", "vp", "pp", "sn", "sp", "vn", "grup.nom", "grup.verb"}
_WORDS_TO_BE_SURE = 30


def bracketed_texts(file: Iterable[str], place: str) -> Iterator[tuple[int, str]]:
    r"""Runs of lines whose brackets balance, each with the number of its first line.

    `\)` is an escaped bracket, or the end of a word that ends in a backslash. Whichever balances is meant.
    """
    lines: list[str] = []
    depth = first = escapes = 0
    is_escaped = False

    def text() -> str:
        joined = " ".join(lines).strip()
        return joined.replace("\\(", "-LRB-").replace("\\)", "-RRB-") if is_escaped else joined

    for number, line in _lines(file, place):
        # Lines that balance without escapes are a whole tree, unless the next line goes on with them.
        if lines and depth == 0 and not is_escaped:
            is_escaped = _indent(line) > _indent(lines[0]) or line.lstrip().startswith(")")
            if not is_escaped:
                yield first, text()
                lines = []
        if not lines:
            if _ASIDE.match(line):
                continue
            line = _NUMBERING.sub("", line)
            first, depth, escapes, is_escaped = number, 0, 0, False
        lines.append(line)
        depth += line.count("(") - line.count(")")
        escapes += line.count("\\)") - line.count("\\(")
        is_escaped = is_escaped or "\\(" in line or (depth < 0 and escapes > 0)
        if depth > MAX_DEPTH:
            raise InputError(f"{place}, line {first}: this tree is never closed, or over {MAX_DEPTH:,} levels deep.")
        if depth + escapes <= 0:
            yield first, text()
            lines = []
    if lines and (depth or is_escaped):
        raise InputError(
            f"{place}, line {first}: this tree is never closed. Write a bracket in a word as -LRB- or -RRB-."
        )
    if lines:
        yield first, text()


def _lines(file: Iterable[str], place: str) -> Iterator[tuple[int, str]]:
    """Those that are neither blank nor within one of CorpusSearch's comments, with their numbers."""
    comment = 0
    for number, line in enumerate(file, 1):
        if comment or line.startswith(_COMMENT_START):
            comment = 0 if line.rstrip().endswith(_COMMENT_END) else comment or number
        elif line.strip() in _FAILURES and not line[0].isspace():
            yield number, "()"
        elif line.strip():
            if "()" in line or " ))" in line or "($(" in line:
                for pattern, spelling in _BARE_BRACKETS:
                    line = pattern.sub(spelling, line)
            yield number, line
    if comment:
        raise InputError(f"{place}, line {comment}: this comment is never closed.")


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


@dataclass(frozen=True)
class Notation:
    labelled: bool
    """`(a b)` is the word b tagged a, and not two words."""
    bracketed_words: bool = False
    """Words have brackets of their own, as in `(NN (ibu))`."""
    lemmas: bool = False
    """Words carry their lemmas, as in IcePaHC's `(NS-N menn-maður)`."""

    @classmethod
    def of(cls, texts: list[str], place: str, labelled: bool | None = None) -> "Notation":
        """That of a file whose first trees are `texts`."""
        text = "\n".join(_IDENTIFIER.sub("", text) for text in texts)
        if labelled is not False and _has_bracketed_words(text):
            return cls(labelled=True, bracketed_words=True)
        if labelled is None:
            labelled = _has_labels(text, place)
        return cls(labelled, lemmas=labelled and any(map(_WRAPPED.match, texts)) and _has_lemmas(text))

    def tokens(self, text: str) -> list[str]:
        """The brackets, labels and words of some trees, as the Penn Treebank would have them."""
        if self.bracketed_words and text.count("(") > 1:
            text = _INNERMOST.sub(r" \1 ", _UNTAGGED_ZERO.sub("(-NONE- (0))", text))
        if self.lemmas:
            text = _INNERMOST.sub(_without_lemma, text)
        tokens = _tokens(text)
        return _without_markup(tokens) if self.labelled and _WRAPPED.match(text) else tokens


def _tokens(text: str) -> list[str]:
    return text.replace("(", " ( ").replace(")", " ) ").split()


def _without_markup(tokens: list[str]) -> list[str]:
    """Less the brackets that hold a sentence's number, a page break or the like. They may be all that a tree has."""
    if _MARKUP.isdisjoint(tokens):
        return tokens
    kept: list[str] = []
    depth = 0
    for token in tokens:
        if depth:
            depth += (token == "(") - (token == ")")
        elif token in _MARKUP and kept[-1:] == ["("]:
            kept.pop()
            depth = 1
        else:
            kept.append(token)
    return [] if kept == ["(", ")"] else kept


def _has_lemmas(text: str) -> bool:
    leaves = (leaf.split() for leaf in _INNERMOST.findall(" ".join(_without_markup(_tokens(text)))))
    words = [leaf[1] for leaf in leaves if len(leaf) == 2 and leaf[1][0].isalpha()]
    return len(words) > 1 and sum("-" in word.strip("-") for word in words) >= 0.9 * len(words)


def _without_lemma(leaf: re.Match[str]) -> str:
    """A word's hyphens are `<dash/>`, or its lemma has as many. `$` marks where a written word was cut in two."""
    match leaf[1].split():
        case [tag, word] if not word.startswith("*"):
            parts = word.split("-")
            word = "-".join(parts[: (len(parts) + 1) // 2]) or word
            return f"({tag} {_DASH.sub('-', word.strip('$')) or word})"
    return leaf[0]


def _has_bracketed_words(text: str) -> bool:
    """Whether each label is a capital one, and each word is inside a tag's only child."""
    brackets = list(_brackets(_UNTAGGED_ZERO.sub("", text)))
    labels = [head for head, shape in brackets if re.fullmatch("wb+", shape)]
    leaves = [index for index, (_, shape) in enumerate(brackets[:-1]) if set(shape) == {"w"}]
    if not leaves or any(re.search("bw|wwb", shape) for _, shape in brackets):
        return False
    # A bracket closes just before its parent if it is the last child.
    is_wrapped = [brackets[index + 1][1] == "wb" for index in leaves]
    is_single = [brackets[index][1] == "w" for index in leaves]
    return _are_capitals(labels) and sum(is_wrapped) >= 0.9 * len(leaves) and sum(is_single) >= 0.5 * len(leaves)


def _has_labels(text: str, place: str) -> bool:
    openings, brackets = _OPENING.findall(text), list(_brackets(text))
    shapes = {shape for _, shape in brackets}
    if not openings or any(shape.startswith("b") and "w" in shape for shape in shapes):
        return False
    capitals = _are_capitals([head for _, head in openings])
    all_tagged = all(re.fullmatch("ww|w?b*", shape) for shape in shapes)
    like_treebank = all_tagged and any(shape.startswith("wbb") for shape in shapes)
    if like_treebank and not capitals and _has_small_labels(brackets):
        return True
    if all(space for space, _ in openings):
        return capitals and like_treebank
    # Capitals in ((A DOG) (SAW (A CAT))) are words: a treebank has no two phrases in a bracket without a label.
    if (like_treebank and not capitals) or (capitals and "bb" in shapes and not like_treebank):
        raise InputError(
            f"{place}: cannot tell whether {openings[0][1]!r} is a label or a word. Write labels in capitals "
            "or, in trees without labels, put a space after each opening bracket."
        )
    return capitals


def _has_small_labels(brackets: list[tuple[str, str]]) -> bool:
    """For trees in the shape of a treebank. Those without labels do not keep that shape for long."""
    tags = [head for head, shape in brackets if shape == "ww"]
    labels = [head.lower() for head, shape in brackets if shape.startswith("wb")]
    are_usual = 3 * sum(label in _USUAL_LABELS for label in labels) >= len(labels)
    return len(tags) >= _WORDS_TO_BE_SURE or are_usual or (len(tags) > 2 and _are_capitals(tags))


def _are_capitals(heads: list[str]) -> bool:
    """With some slack, for the odd label such as NP-tmp."""
    return bool(heads) and sum(head.isascii() and head == head.upper() for head in heads) >= 0.9 * len(heads)


def _brackets(text: str) -> Iterator[tuple[str, str]]:
    """As each pair of brackets closes, its first token and what it holds: `(a (b c))` has `a` and the shape `wb`."""
    heads, shapes = [""], [[""]]
    for token in _tokens(text):
        if token == "(":
            shapes[-1].append("b")
            heads.append("")
            shapes.append([])
        elif token != ")":
            shapes[-1].append("w")
            heads[-1] = heads[-1] or token
        elif len(shapes) > 1:
            yield heads.pop(), "".join(shapes.pop())
