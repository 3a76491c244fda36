"""The words that the grammar sees: lower-case spaCy tokens without punctuation (sections 4.2 and 4.3)."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache, lru_cache

from vidgram.errors import InputError

CLITICS = ("n't", "'s", "'m", "'re", "'ve", "'ll", "'d")
MAX_LETTERS = 200
"""A longer run without a blank stays one token. spaCy's time grows with the square of its length."""

_HAN = re.compile(r"([\u3007\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af]+)([^\w\s]*)")


def tokenize(text: str, language: str = "en") -> list[str]:
    """Lower-case tokens, without punctuation or blanks. Digits stay as they are."""
    split = word_tokenizer(language)
    return [token for word in spaced(unicodedata.normalize("NFC", text), language).split() for token in split(word)]


def spaced(text: str, language: str) -> str:
    """With blanks between its words, which Chinese is written without. A mark stays with the word before it."""
    if language != "zh":
        return text
    import rjieba

    return _HAN.sub(lambda run: f" {' '.join(rjieba.cut(run[1]))}{run[2]} ", text)


@cache
def word_tokenizer(language: str) -> Callable[[str], tuple[str, ...]]:
    """`tokenize` for one word without blanks. Speech repeats its words, so nearly every call hits a cache."""
    import spacy

    try:
        # spaCy's Chinese tokenizer would cut every word, numbers too, into characters.
        tokenizer = spacy.blank("xx" if language == "zh" else language).tokenizer
    except ImportError as error:
        raise InputError(f"spaCy cannot tokenize the language '{language}': {error}") from error

    @lru_cache(maxsize=2**18)
    def split(word: str) -> tuple[str, ...]:
        word = word.lower()
        # In text that is tokenized already, spaCy would take the apostrophe of a lone 'm for a quote.
        if word in CLITICS or len(word) > MAX_LETTERS:
            return (word,)
        return tuple(token.text for token in tokenizer(word) if not (token.is_punct or token.is_space))

    return split
