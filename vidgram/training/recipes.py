"""Fitting the recipe `best` to a language and an amount of text, and what it does when its grammar collapses."""

import math
from collections.abc import Mapping
from typing import Any

from vidgram.settings import overlay
from vidgram.training.settings import TrainingSettings

_SENTENCES_TO_SEE = 40_000
_MAX_EPOCHS = 20


def for_language(given: Mapping[str, Any], language: str) -> TrainingSettings:
    """The settings that a user gave, on their recipe. Its priors were chosen on English, and serve English alone."""
    foreign = given.get("recipe") == "best" and language != "en"
    return TrainingSettings.check(overlay({"focus": {"right_edge_bonus": 0}} if foreign else {}, given))


def for_amount(sentences: int) -> dict[str, Any]:
    """What `init` and `train` lay over `best` for so many sentences."""
    return {"epochs": min(_MAX_EPOCHS, math.ceil(_SENTENCES_TO_SEE / max(1, sentences)))}


def remedies(settings: TrainingSettings) -> list[tuple[str, TrainingSettings]]:
    """The further attempts of a recipe that votes, in order, each with a sentence for the run's record."""
    focus = settings.focus
    if not focus.teachers:
        return []
    halved = {"right_edge_bonus": focus.right_edge_bonus / 2}
    none = {"right_edge_bonus": 0.0, "ending_weight": 0.0}
    steps: list[tuple[str, dict[str, Any]]] = [
        ("with half the edge bonus", halved),
        ("without priors", none),
        ("from random weights and without the teachers' vote", none | {"warm_start": False, "strength": 0.0}),
    ]
    found, tried = [], [focus]
    for how, changes in steps:
        if (changed := focus.model_copy(update=changes)) not in tried:
            tried.append(changed)
            sentence = f"The grammar collapsed to one direction, and was trained again {how}."
            found.append((sentence, settings.model_copy(update={"focus": changed})))
    return found
