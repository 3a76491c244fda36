"""The language of a subtitle track, from its file name and from its words."""

import re
from collections.abc import Sequence
from functools import cache

from py3langid.langid import MODEL_FILE, LanguageIdentifier

from vidgram.errors import InputError

# A closed list, so that `how.to.srt` and `my.cat.srt` keep their names.
_CODES = re.compile(
    "af|am|ar|az|be|bg|bn|bs|ca|cs|cy|da|de|el|en|eo|es|et|eu|fa|fi|fil|fr|ga|gl|gu|ha|he|hi|hr|ht|hu|hy|id|ig|"
    "is|it|iw|ja|jv|ka|kk|km|kn|ko|ku|ky|la|lb|lo|lt|lv|mg|mi|mk|ml|mn|mr|ms|mt|my|nb|ne|nl|nn|no|pa|pl|ps|pt|"
    "ro|ru|rw|sd|si|sk|sl|sn|sq|sr|sv|sw|ta|te|tg|th|tk|tl|tr|tt|ug|uk|ur|uz|vi|xh|yi|yo|zh|zu"
)
_LONG_CODES = {
    "ara": "ar", "chi": "zh", "deu": "de", "dut": "nl", "eng": "en", "fra": "fr", "fre": "fr", "ger": "de",
    "hin": "hi", "ita": "it", "jpn": "ja", "kor": "ko", "nld": "nl", "por": "pt", "rus": "ru", "spa": "es",
    "zho": "zh", "ces": "cs", "cze": "cs", "dan": "da", "ell": "el", "fin": "fi", "gre": "el", "heb": "he",
    "hun": "hu", "ind": "id", "nor": "no", "pol": "pl", "ron": "ro", "rum": "ro", "swe": "sv", "tha": "th",
    "tur": "tr", "ukr": "uk", "vie": "vi", "english": "en", "german": "de", "french": "fr", "spanish": "es",
    "chinese": "zh",
}  # fmt: skip

_SAMPLE_RUNS, _RUN_WORDS = 4, 30
_MIN_PROBABILITY = 0.001


def language_of_suffix(suffix: str, wanted: str) -> str | None:
    """`de` for a file name's `de`, `DE-at`, `de-orig`, `ger` or `German`. None if the suffix names no language."""
    tag = re.fullmatch(r"([a-z]{2,7})(?:[-_][\w-]+)?", suffix.lower())
    if tag is None:
        return None
    code = _LONG_CODES.get(tag[1], tag[1])
    return code if code == wanted or _CODES.fullmatch(code) else None


def is_foreign(words: Sequence[str], language: str) -> bool:
    """Whether `words` are clearly not in `language`.

    The identifier spreads its probability over all languages when a text is short or odd, so such a text
    passes. Runs from several places are read, since a video may open with a greeting or a song.
    """
    stride = max(_RUN_WORDS, len(words) // _SAMPLE_RUNS + 1)
    sample = " ".join(" ".join(words[at : at + _RUN_WORDS]) for at in range(0, len(words), stride))
    probabilities = dict(_identifier().rank(sample.lower()))
    if language not in probabilities:
        raise InputError(f"The language filter does not know '{language}'. Set language_filter to false.")
    return probabilities[language] < _MIN_PROBABILITY


@cache
def _identifier() -> LanguageIdentifier:
    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
