"""Reading the finished runs of what can no longer be trained: the recipe `best`, and its three teachers."""

from collections.abc import Mapping
from typing import Any

from vidgram.teachers.settings import FocusSettings

RECIPE, DECODER = "best", "minimum-risk"
ADVICE = "The recipe best and its teachers grammars, endings and edge can no longer be trained. Use the recipe auto."
SYSTEMS: dict[str, dict[str, Any]] = {
    "best": {"label": "Best", "training": {"recipe": "best"}},
    "best-no-prior": {
        "label": "Best without priors",
        "training": {"recipe": "best", "focus": {"ending_weight": 0, "right_edge_bonus": 0}},
    },
}
"""A finished study may list these without defining them."""
_TEACHERS = {"grammars": "teacher grammars", "endings": "sentence endings", "edge": "an edge bonus"}
"""What the page calls each."""


def is_retired(training: Mapping[str, Any]) -> bool:
    """Whether the `training` of a config, or the `settings` of a run's record, needs what has been removed."""
    return training.get("recipe") == RECIPE or bool(retired_teachers(training))


def retired_teachers(training: Mapping[str, Any]) -> dict[str, float]:
    """The weight of each removed teacher that these settings ask for. That of `edge` is negative for the left edge."""
    focus, weights = _mapping(training.get("focus")), {}
    if focus.get("teachers"):
        weights = {"grammars": 1, "endings": focus.get("ending_weight"), "edge": focus.get("right_edge_bonus")}
    for name, entry in _mapping(training.get("teachers")).items():
        kind = _kind(name, entry)
        if kind in _TEACHERS:
            sign = -1 if _mapping(entry).get("options", {}).get("side") == "left" else 1
            weights[kind] = sign * _mapping(entry).get("weight", 1)
    return {kind: weight for kind, weight in weights.items() if weight}


def without_retired(training: Mapping[str, Any]) -> dict[str, Any]:
    """What is left of these settings in today's schema. It describes a retired run, and must not train one."""
    kept = dict(training)
    if not is_retired(training):
        return kept
    if kept.get("recipe") == RECIPE:
        del kept["recipe"]
    focus, teachers = _mapping(kept.get("focus")).items(), _mapping(kept.get("teachers")).items()
    kept["focus"] = {key: value for key, value in focus if key not in FocusSettings.retired}
    kept["teachers"] = {name: entry for name, entry in teachers if _kind(name, entry) not in _TEACHERS}
    return kept


def describe_teachers(recorded: Mapping[str, Any]) -> dict[str, str]:
    """What the page calls each removed teacher of a run's recorded settings, by its kind."""
    return {kind: _TEACHERS[kind] for kind in retired_teachers(recorded)}


def priors(recorded: Mapping[str, Any]) -> list[str]:
    """What the removed teachers of a run's recorded settings told it about branching."""
    weights, told = retired_teachers(recorded), []
    if "endings" in weights:
        told.append(f"sentence endings at weight {weights['endings']:g}, learned from the text")
    if "edge" in weights:
        told.append(describe_bonus(weights["edge"]))
    return told


def describe_bonus(bonus: float) -> str:
    """A bonus for the spans at one edge of a sentence, for the notes of a table. It is negative for the left edge."""
    return f"{'right' if bonus > 0 else 'left'}-edge bonus of {abs(bonus):g}, which is knowledge about the language"


def _kind(name: str, entry: Any) -> str:
    return entry if isinstance(entry, str) else _mapping(entry).get("kind") or name


def _mapping(value: Any) -> Mapping[str, Any]:
    """These settings are yet to be validated, so anything may stand where a mapping belongs."""
    return value if isinstance(value, Mapping) else {}
