"""Where the sentence marks of a text end its sentences."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

_MARKS = ".?!…。\uff01\uff1f।؟"
_CLOSERS = "\"')]}»«”“*_」』\uff09"
_EDGES = re.compile(r"^[\W_]+|(?<![\W_])[\W_]++$")

# These lead into the next word, so they never end a sentence.
_TITLES = re.compile(r"mr|mrs|ms|dr|prof|st|mt|vs|approx|e\.g|i\.e|z\.b|bzw|ca|ggf|evtl|nr|d\.h", re.IGNORECASE)
# These may: initials, dotted abbreviations and units.
_ABBREVIATIONS = re.compile(r"[A-HJ-Z]|(?i:(?:[a-z]\.)+[a-z]|etc|inc|ltd|jr|sr|oz|lbs?|tbsp|tsp|ft|sq)")
_OPENERS = re.compile(
    "A|After|All|Also|An|And|As|At|Because|But|Do|For|He|Here|How|I|If|In|It|Just|Let|My|No|Now|Oh|Okay|On|Or|"
    "Our|She|So|That|The|Then|There|These|They|This|We|Well|What|When|Why|Yeah|Yes|You"
)


def marked_ends(words: Sequence[str]) -> list[bool]:
    """For each word, whether a sentence mark after it ends a sentence.

    A point inside a word, as in `1.5`, never does. After an abbreviation or an ellipsis, a sentence ends
    only if a capitalised function word follows.
    """
    ends = [_ends_sentence(word) for word in words]
    return [
        end if end is not None else at + 1 == len(words) or _opens_sentence(words[at + 1])
        for at, end in enumerate(ends)
    ]


def is_punctuated(ends: Sequence[bool], words_per_mark: int) -> bool:
    """Automatic captions have a stray mark now and then, so one mark in a long text is not enough."""
    return len(ends) <= words_per_mark * sum(ends)


def needs_marks(ends: Sequence[bool], words_per_mark: int) -> bool:
    """A single word has no boundary to find."""
    return len(ends) > 1 and not is_punctuated(ends, words_per_mark)


def sentence_spans(ends: Sequence[bool]) -> Iterator[tuple[int, int]]:
    """Half-open spans that cover all words. The last sentence needs no mark."""
    start = 0
    for stop in [at for at, end in enumerate(ends, 1) if end or at == len(ends)]:
        yield start, stop
        start = stop


def without_end_mark(word: str) -> str:
    """spaCy keeps the point of `vitamin c.` in the token, unless it is taken off first."""
    return word.rstrip(_MARKS + _CLOSERS)


@lru_cache(maxsize=2**16)
def bare(word: str) -> str:
    """A word as the punctuator sees it: in lower case, without the punctuation around it."""
    return _EDGES.sub("", word).lower()


@lru_cache(maxsize=2**18)
def _ends_sentence(word: str) -> bool | None:
    """None if the next word decides."""
    word = word.rstrip(_CLOSERS)
    if not word or word[-1] not in _MARKS:
        return False
    if word.endswith(("..", "…")):
        return None
    if word[-1] != ".":
        return True
    stem = _EDGES.sub("", word)
    if _TITLES.fullmatch(stem):
        return False
    return None if _ABBREVIATIONS.fullmatch(stem) else True


def _opens_sentence(word: str) -> bool:
    return bool(_OPENERS.fullmatch(_EDGES.sub("", word).partition("'")[0]))
