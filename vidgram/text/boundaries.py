"""Where the sentence marks of a text end its sentences."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache

import regex

from vidgram.text.languages import usual_code
from vidgram.text.tokens import lower_case

MARKS = "…།\u037e" + "".join(regex.findall(r"\p{Sentence_Terminal}", "".join(map(chr, range(0x10000)))))
"""The full stops, question marks and exclamation marks of all scripts."""
_OWN_MARKS = {"el": ";", "grc": ";", "hy": ":"}
"""What keyboards offer in place of a language's mark."""
_CLOSERS = "\"')]}»«”“\u2018\u2019\u2039\u203a*_」』》〉】\uff09"
# Unlike `re`, `regex` takes the vowel signs of Hindi or Thai for parts of words.
_EDGES = regex.compile(r"^[\W_]+|(?<![\W_])[\W_]++$")

_TITLES = {
    "": r"mr|mrs|ms|dr|prof|st|mt|vs|approx|e\.g|i\.e|z\.b|bzw|ca|ggf|evtl|nr|d\.h",
    "de": r"hr|fr|bspw|inkl|sog|vgl|zzgl|u\.a",
    "es": r"sr|sra|srta|dra|aprox|ej|p\.ej",
    "fr": "m|mm|mme|mlle|env|cf",
    "it": "sig|dott|ing|avv",
    "nl": "dhr|mevr|mw|bijv|ong",
    "pl": "np|ul|tzw|tj|inż|mgr|św",
    "pt": "sr|sra|dra|aprox",
    "ru": r"ул|им|проф|напр|т\.е|т\.к",  # noqa: RUF001
    "tr": "sn|doç|örn",
}
"""These lead into the next word, so they never end a sentence. The first are taken in every language."""
# These may: initials, dotted abbreviations and units.
_ABBREVIATIONS = re.compile(r"[A-HJ-Z]|(?i:(?:[a-z]\.)+[a-z]|etc|inc|ltd|jr|sr|oz|lbs?|tbsp|tsp|ft|sq)")
_OPENERS = {
    "en": re.compile(
        "A|After|All|Also|An|And|As|At|Because|But|Do|For|He|Here|How|I|If|In|It|Just|Let|My|No|Now|Oh|Okay|On|Or|"
        "Our|She|So|That|The|Then|There|These|They|This|We|Well|What|When|Why|Yeah|Yes|You"
    ),
    "de": re.compile(
        "Aber|Als|Also|Am|Anschließend|Auch|Auf|Bei|Da|Dabei|Damit|Danach|Dann|Das|Dazu|De[mnr]|Die|Diese[mnrs]?|Du|"
        "Eine?|Er|Es|Für|Hier|Ich|Ihr|Im|In|Ja|Jetzt|Man|Mit|Nach|Nein|Nun|Oder|Sie|So|Und|Was|Wenn|Wie|Wir|Zum"
    ),
}
"""Function words, for the languages in which a capital alone is weak evidence of a new sentence."""
_ORDINAL = re.compile(r"\d{1,4}|[IVX]{1,5}|\d\d?\.\d\d?")
_POINT_MAKES_ORDINALS = re.compile("bs|cs|da|de|et|eu|fi|fo|hr|hu|is|lb|lv|nn|no|pl|sk|sl|sr|tr")


def marked_ends(words: Sequence[str], language: str = "en") -> list[bool]:
    """For each word, whether a sentence mark after it ends a sentence.

    A point inside a word, as in `1.5`, never does. After an abbreviation, an ordinal such as German `12.` or an
    ellipsis, a sentence ends only if a capital follows: in English and German, that of a function word.
    """
    code = usual_code(language)
    ends = [_ends_sentence(word, code) for word in words]
    return [
        end if end is not None else at + 1 == len(words) or _opens_sentence(words[at], words[at + 1], code)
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
    return word.rstrip(MARKS + _CLOSERS)


@lru_cache(maxsize=2**16)
def bare(word: str, language: str = "en") -> str:
    """A word as the punctuator sees it: in lower case, without the punctuation around it."""
    return lower_case(_EDGES.sub("", word), language)


@lru_cache(maxsize=2**18)
def _ends_sentence(word: str, code: str) -> bool | None:
    """None if the next word decides."""
    word = word.rstrip(_CLOSERS)
    if not word or word[-1] not in MARKS + _OWN_MARKS.get(code, ""):
        return False
    if word.endswith(("..", "…")):
        return None
    if word[-1] != ".":
        return True
    stem = _EDGES.sub("", word)
    if any(re.fullmatch(_TITLES[key], stem, re.IGNORECASE) for key in {"", code} & _TITLES.keys()):
        return False
    is_ordinal = _POINT_MAKES_ORDINALS.fullmatch(code) and _ORDINAL.fullmatch(stem)
    is_short = _ABBREVIATIONS.fullmatch(stem) or (code != "en" and _is_abbreviation(stem, code))
    return None if is_ordinal or is_short else True


def _is_abbreviation(stem: str, code: str) -> bool:
    # In a script without capitals, the next word could never show that a sentence has ended.
    has_case = stem.lower() != stem.upper()
    return has_case and (len(stem) == 1 or f"{stem}." in _special_cases(code))


@cache
def _special_cases(code: str) -> frozenset[str]:
    """The words that spaCy's tokenizer for the language keeps whole."""
    from spacy.util import get_lang_class

    try:
        return frozenset(get_lang_class({"no": "nb"}.get(code, code)).Defaults.tokenizer_exceptions)
    except (ImportError, AttributeError):
        return frozenset()


def _opens_sentence(before: str, word: str, code: str) -> bool:
    word, stem = _EDGES.sub("", word).partition("'")[0], _EDGES.sub("", before)
    if code in _OPENERS:
        return bool(_OPENERS[code].fullmatch(word))
    is_initial = len(stem) == 1 and stem.isupper()
    return word[:1].isupper() and not is_initial
