"""The sets of weights of the cues, which are the columns of `cue_weights.tsv`, and which set a text gets."""

import csv
from functools import cache
from pathlib import Path

from vidgram.base.errors import InputError
from vidgram.base.files import read_lines
from vidgram.text.languages import language_of_suffix

TABLE = Path(__file__).with_name("cue_weights.tsv")
ALL, SIGNS, UNFITTED = "all", "signs", "unfitted"
FITTED_ON = {
    "eu": "Basque",
    "nl": "Dutch",
    "et": "Estonian",
    "fi": "Finnish",
    "fr": "French",
    "ko": "Korean",
    "no": "Norwegian",
    "ru": "Russian",
    "sv": "Swedish",
}
"""The languages of the treebanks behind the set `all`, by their codes."""
USUAL_PRIOR = "weighting of cues from the text, fitted on treebanks of nine other languages"

_ALSO_KNOWN_AS = {"eus": "eu", "baq": "eu", "nn": "no", "nno": "no"}


@cache
def weight_sets() -> dict[str, dict[str, float]]:
    """Each set by its name, as the weight of each cue."""
    rows = list(csv.DictReader(read_lines(TABLE), delimiter="\t"))
    return {name: {row["cue"]: float(row[name]) for row in rows} for name in rows[0] if name != "cue"}


def without(code: str) -> str:
    """The name of the set that was fitted on all the languages but this one."""
    return f"without-{code}"


def choose_set(asked: str | None, language: str) -> str:
    """The name of the set that was asked for. By default it is the one fitted on the most languages but the text's."""
    if asked is None:
        code = _fitted_code(language)
        return without(code) if code else ALL
    if asked not in list(weight_sets()):
        raise InputError(f"cue_weights is one of {', '.join(weight_sets())}, not {asked!r}.")
    return asked


def describe_set(name: str, language: str) -> str:
    """What this set knows from treebanks, for the notes of a table about a text in this language."""
    if name == UNFITTED:
        return "weighting of cues from the text by a fixed rule, with no fitted weights"
    fitted_on = [code for code in FITTED_ON if without(code) != name]
    count = "nine" if len(fitted_on) == len(FITTED_ON) else "eight"
    own = _fitted_code(language)
    languages = f"{count} languages, {FITTED_ON[own]} among them" if own in fitted_on else f"{count} other languages"
    fitted = "with only its signs fitted" if name == SIGNS else "fitted"
    return f"weighting of cues from the text, {fitted} on treebanks of {languages}"


def _fitted_code(language: str) -> str:
    """The code under which `FITTED_ON` has the language, or an empty string."""
    language = _ALSO_KNOWN_AS.get(language, language)
    return next((code for code in FITTED_ON if language_of_suffix(language, code) == code), "")
