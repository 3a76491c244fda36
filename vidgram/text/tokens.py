"""The words that the grammar sees: lower-case spaCy tokens without punctuation (sections 4.2 and 4.3)."""

import os
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache
from itertools import chain
from typing import Any

import regex

from vidgram.base.caches import home
from vidgram.base.errors import InputError
from vidgram.base.files import can_write
from vidgram.text.languages import usual_code

CLITICS = ("n't", "'s", "'m", "'re", "'ve", "'ll", "'d")
MAX_LETTERS = 200
"""A longer run without a blank stays one token. spaCy's time grows with the square of its length."""

_INVISIBLE = regex.compile("[\0\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff\ufffd\ud800-\udfff]")
_HAN = "\u3007\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af"
_UNSPACED = {"zh": _HAN, "yue": _HAN, "ja": f"{_HAN}々ぁ-ゞァ-ヺー-ヾｦ-ﾟ", "th": "ก-ฺเ-๎"}
"""The letters of the languages that are written without blanks."""
_LONGEST_RUN = 2000
"""Characters that a segmenter gets at once. Sudachi refuses much more."""
_NO_RULES = {*_UNSPACED, "ko", "vi"}
"""spaCy's tokenizers for these need other packages, or would cut every word into characters."""
# spaCy leaves the marks of many scripts on the word, and Armenian writes some inside it.
_STRAY_MARKS = regex.compile(r"(?V1)[\u055b-\u055e]|[\p{Terminal_Punctuation}--\p{ASCII}]++$")


def tokenize(text: str, language: str = "en") -> list[str]:
    """Lower-case tokens, without punctuation or blanks. Digits stay as they are."""
    words = spaced(respelled(text), language).split()
    return list(chain.from_iterable(map(word_tokenizer(language), words)))


def respelled(text: str) -> str:
    """With one spelling of accents and apostrophes, and no invisible characters."""
    if text.isascii() and "\0" not in text:
        return text
    return _INVISIBLE.sub("", unicodedata.normalize("NFC", text)).replace("\u2019", "'")


def lower_case(text: str, language: str) -> str:
    """Python leaves the dot of `İ` as a character of its own, and does not know that Turkish `I` has none."""
    if usual_code(language) in ("tr", "az", "crh"):
        text = text.replace("I", "\u0131")
    return text.replace("İ", "i").lower()


def spaced(text: str, language: str) -> str:
    """With blanks between its words, if the language is written without. A mark stays with the word before it."""
    if (code := usual_code(language)) not in _UNSPACED:
        return text
    cut, (run, pair, blank) = _segmenter(code), _patterns(code)
    # Some speech recognisers put a blank after every character.
    if not pair.search(text):
        text = blank.sub("", text)
    return run.sub(lambda found: f" {' '.join(cut(found[1]))}{found[2]} ", text)


def as_written(words: Sequence[str], language: str) -> list[str]:
    """The words as a written sentence has them, each with any blank before it, and then a full stop.

    Only the first letter is a capital. A word is cut after `MAX_LETTERS`.
    """
    code, parts = usual_code(language), [""]
    for word in words:
        form = lower_case(respelled(word[:MAX_LETTERS]), code)
        is_joined = code in _UNSPACED and not (parts[-1][-1:] + form[:1]).isascii()
        parts.append(form if is_joined or len(parts) == 1 else f" {form}")
    first = parts[1][:1].upper() + parts[1][1:]
    return [first, *parts[2:], "。" if code in ("ja", "yue", "zh") else "."]


@cache
def word_tokenizer(language: str) -> Callable[[str], tuple[str, ...]]:
    """`tokenize` for one word without blanks. Speech repeats its words, so nearly every call hits a cache."""
    import spacy

    code = usual_code(language)
    try:
        tokenizer: Any = spacy.blank("xx" if code in _NO_RULES else {"no": "nb"}.get(code, code)).tokenizer
    except (ImportError, AttributeError):
        tokenizer = spacy.blank("xx").tokenizer
    # Most of spaCy's time on a new word would go into attributes that are never read, such as its shape.
    getters = tokenizer.vocab.lex_attr_getters
    tokenizer.vocab.lex_attr_getters = {spacy.attrs.IS_PUNCT: getters[spacy.attrs.IS_PUNCT]}
    # Korean has blanks, but joins its particles and endings to the word before them.
    cut = _segmenter(code) if code == "ko" else str.split
    special_cases = tokenizer.rules or {}

    @lru_cache(maxsize=2**18)
    def split(word: str) -> tuple[str, ...]:
        word = lower_case(word, code)
        # In text that is tokenized already, spaCy would take the apostrophe of a lone 'm for a quote.
        if word in CLITICS or len(word) > MAX_LETTERS:
            return (word,)
        # In no language do spaCy's rules for affixes cut between two ASCII letters.
        if word.isascii() and word.isalpha() and word not in special_cases and code != "ko":
            return (word,)
        parts = [part for token in tokenizer(word) if not token.is_punct for part in cut(token.text)]
        if not word.isascii():
            parts = [_STRAY_MARKS.sub("", part) for part in parts]
        return tuple(filter(None, parts))

    return split


@cache
def _patterns(code: str) -> tuple[regex.Pattern[str], ...]:
    """A run of letters with the marks after it, two letters in a row, and a blank between letters."""
    letter = f"[{_UNSPACED[code]}]"
    patterns = rf"({letter}{{1,{_LONGEST_RUN}}})([^\w\s]*)", letter * 2, f"(?<={letter}) (?={letter})"
    return tuple(map(regex.compile, patterns))


@cache
def _segmenter(code: str) -> Callable[[str], Iterable[str]]:
    """The library that spaCy itself uses for the language, with the same settings."""
    try:
        if code == "ja":
            import sudachipy

            sudachi = sudachipy.Dictionary().tokenizer(sudachipy.SplitMode.A)
            return lambda text: (morpheme.surface() for morpheme in sudachi.tokenize(text))
        if code == "ko":
            import mecab_ko

            mecab = mecab_ko.Tagger("-Owakati")
            return lambda text: mecab.parse(text).split()
        if code == "th":
            # As it is imported, it would create a folder for downloads, of which we need none.
            if not can_write(home()):
                os.environ.setdefault("PYTHAINLP_READ_ONLY", "1")
            from pythainlp.tokenize import word_tokenize

            return word_tokenize
    except ImportError as error:
        raise InputError(
            f"Cutting the language '{code}' into words needs vidgram's extra `languages`: "
            f"pip install 'vidgram[languages]' ({error})."
        ) from error
    import rjieba

    return rjieba.cut
