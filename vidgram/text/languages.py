"""Languages: their codes in file names, how they are written, and which one some words are in."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import Any

from vidgram.base.errors import InputError


def _by_code(groups: dict[str, str]) -> dict[str, str]:
    return {code: value for value, codes in groups.items() for code in codes.split()}


# Closed lists, so that `how.to.srt` and `my.cat.srt` keep their names.
_CODES = re.compile(
    "af|am|ar|az|be|bg|bn|bs|ca|cs|cy|da|de|el|en|eo|es|et|eu|fa|fi|fr|ga|gl|gu|ha|he|hi|hr|ht|hu|hy|id|ig|"
    "is|it|ja|jv|ka|kk|km|kn|ko|ku|ky|la|lb|lo|lt|lv|mg|mi|mk|ml|mn|mr|ms|mt|my|ne|nl|nn|no|pa|pl|ps|pt|"
    "ro|ru|rw|sd|si|sk|sl|sn|sq|sr|sv|sw|ta|te|tg|th|tk|tl|tr|tt|ug|uk|ur|uz|vi|xh|yi|yo|zh|zu"
)
_SYNONYMS = _by_code({
    "ar": "ara arabic", "bg": "bul", "cs": "ces cze czech", "da": "dan danish", "de": "deu ger german deutsch",
    "el": "ell gre greek", "en": "eng english", "es": "spa spanish", "fa": "fas persian", "fi": "fin finnish",
    "fr": "fra fre french", "he": "iw heb hebrew", "hi": "hin hindi", "hr": "hrv", "hu": "hun hungarian",
    "id": "ind indonesian", "is": "isl icelandic", "it": "ita italian", "ja": "jpn jp japanese", "jv": "jw",
    "ko": "kor korean", "lv": "lav", "ms": "msa", "nl": "dut nld dutch", "no": "nb nob nor norwegian", "pl": "pol",
    "pt": "por pob portuguese", "ro": "ron rum romanian", "ru": "rus russian", "sk": "slk slo", "sl": "slv",
    "sr": "srp", "sv": "swe swedish", "th": "tha thai", "tl": "fil tgl", "tr": "tur turkish", "uk": "ukr ukrainian",
    "ur": "urd", "vi": "vie vietnamese", "yi": "ji", "zh": "chi chs cht zho chinese",
})  # fmt: skip
_AMBIGUOUS = _by_code({
    "bn": "ben", "ca": "cat", "et": "est", "fa": "per", "id": "in", "is": "ice", "lt": "lit", "mr": "mar", "ms": "may",
    "pl": "polish", "ta": "tam", "te": "tel",
})  # fmt: skip
"""Words as well as codes. They name a language only when that one is wanted."""
_SCRIPTS = _by_code({
    "Arabic": "ar ary arz fa ps sd sdh ug ur uzs", "Armenian": "hy", "Bengali": "as bn", "Ethiopic": "am ti",
    "Cyrillic": "ba be bg kk ky mk mn ru tg tt uk", "Cyrillic Latin": "sr uz", "Devanagari": "gom hi mr ne sa",
    "Georgian": "ka", "Greek": "el grc", "Gujarati": "gu", "Gurmukhi": "pa", "Han": "wuu yue zh", "Hangul": "ko",
    "Han Hiragana Katakana": "ja", "Hebrew": "hbo he yi", "Kannada": "kn", "Khmer": "km", "Lao": "lo",
    "Malayalam": "ml", "Myanmar": "my", "Oriya": "or", "Sinhala": "si", "Tamil": "ta", "Telugu": "te", "Thai": "th",
    "Tibetan": "bo dz",
})  # fmt: skip
_CLOSE = _by_code({"no": "nn", "hr": "bs sr", "id": "ms", "zh": "wuu yue", "ar": "ary arz", "he": "hbo", "el": "grc"})
"""The identifier takes these for each other."""

_SAMPLE_RUNS, _RUN_WORDS = 4, 30
_MIN_PROBABILITY, _SURE, _WORDS_TO_BE_SURE = 0.001, 0.9, 8


def usual_code(language: str) -> str:
    """`he` for `iw` and `heb`, and `no` for `nb`."""
    return _SYNONYMS.get(language, language)


def language_of_suffix(suffix: str, wanted: str) -> str | None:
    """`de` for a file name's `de`, `DE-at`, `de-orig`, `ger` or `German`. None if the suffix names no language.

    Any name of the wanted language gives `wanted`.
    """
    tag = re.fullmatch(r"([a-z]{2,10})(?:[-_][\w-]+)?", suffix.lower())
    if tag is None:
        return None
    code = usual_code(tag[1])
    if usual_code(wanted) in (code, _AMBIGUOUS.get(code)):
        return wanted
    return code if _CODES.fullmatch(code) else None


def scripts(language: str) -> list[str]:
    """Unicode's names of the scripts in which a language is written."""
    return _SCRIPTS.get(usual_code(language), "Latin").split()


def identify(words: Sequence[str]) -> str | None:
    """The code of the language that `words` are in, if the identifier is sure of it."""
    probabilities = _probabilities(words)
    best = max(probabilities, key=probabilities.__getitem__)
    total = _with_close_ones(probabilities, best)
    # `zxx` is the identifier's code for text in no language.
    return best if total >= _SURE and len(words) >= _WORDS_TO_BE_SURE and best != "zxx" else None


def is_foreign(words: Sequence[str], language: str) -> bool:
    """Whether `words` are clearly not in `language`.

    The identifier spreads its probability over all languages when a text is short or odd, so such a text passes.
    """
    if (found := probability(words, language)) is None:
        raise InputError(f"The language filter does not know '{language}'. Set language_filter to false.")
    return found < _MIN_PROBABILITY


def probability(words: Sequence[str], language: str) -> float | None:
    """That `words` are in `language`. None if the identifier does not know it."""
    probabilities, code = _probabilities(words), usual_code(language)
    return _with_close_ones(probabilities, code) if code in probabilities else None


def _probabilities(words: Sequence[str]) -> dict[str, float]:
    """Runs from several places are read, since a video may open with a greeting or a song."""
    stride = max(_RUN_WORDS, len(words) // _SAMPLE_RUNS + 1)
    sample = " ".join(" ".join(words[at : at + _RUN_WORDS]) for at in range(0, len(words), stride))
    probabilities: dict[str, float] = defaultdict(float)
    # A language with two scripts comes twice.
    for code, share in _identifier().rank(sample.lower()):
        probabilities[code] += share
    return probabilities


def _with_close_ones(probabilities: dict[str, float], code: str) -> float:
    head = _CLOSE.get(code, code)
    return probabilities[head] + sum(probabilities[other] for other in _CLOSE if _CLOSE[other] == head)


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
