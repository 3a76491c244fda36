"""The words that the grammar sees: lower-case spaCy tokens without punctuation (sections 4.2 and 4.3)."""

from collections.abc import Callable
from functools import cache, lru_cache

from vidgram.errors import InputError

CLITICS = ("n't", "'s", "'m", "'re", "'ve", "'ll", "'d")


def tokenize(text: str, language: str = "en") -> list[str]:
    """Lower-case tokens, without punctuation or blanks. Digits stay as they are."""
    split = word_tokenizer(language)
    return [token for word in text.split() for token in split(word)]


@cache
def word_tokenizer(language: str) -> Callable[[str], tuple[str, ...]]:
    """`tokenize` for one word without blanks. Speech repeats its words, so nearly every call hits a cache."""
    import spacy

    try:
        tokenizer = spacy.blank(language).tokenizer
    except ImportError as error:
        raise InputError(f"spaCy cannot tokenize the language '{language}': {error}") from error

    @lru_cache(maxsize=2**18)
    def split(word: str) -> tuple[str, ...]:
        word = word.lower()
        # In text that is tokenized already, spaCy would take the apostrophe of a lone 'm for a quote.
        if word in CLITICS:
            return (word,)
        return tuple(token.text for token in tokenizer(word) if not (token.is_punct or token.is_space))

    return split
