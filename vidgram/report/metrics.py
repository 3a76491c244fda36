"""What a table can show of a run: F1, overall or by sentence length, the recall of a label, hours and retrieval."""

import re
from collections.abc import Iterable

from vidgram.evaluation.scoring import BANDS, LABELS
from vidgram.recipes.records import RETRIEVAL_RANKS

F1_METRICS = ("c_f1", "s_f1")
METRIC_LABELS = {label: label for label in LABELS} | {"c_f1": "C-F1", "s_f1": "S-F1", "hours": "Hours"}
"""Those of the paper."""

SELF_F1 = "self_f1"
"""How far a system's seeds agree with each other. It is computed from their trees, so no row holds it."""

OF_THE_RUN = {"hours": ["hours"], "retrieval": list(RETRIEVAL_RANKS)}
"""The metrics that need no benchmark, and the columns of each."""

ALL_LABELS = "labels"
BY_LENGTH = {f"{f1}_by_length": [f"{f1}_{band}" for band in BANDS] for f1 in F1_METRICS}
"""These and `labels` each stand for several columns."""
_OF_A_BAND = {f"{f1}_{band}": f"{METRIC_LABELS[f1]}, {band} words" for f1 in F1_METRICS for band in BANDS}


def is_label(metric: str) -> bool:
    """Scoring writes a phrase label in capitals, and every other name has a small letter."""
    return bool(re.fullmatch(r"\S+", metric)) and metric == metric.upper()


def is_score(metric: str) -> bool:
    return metric in F1_METRICS or metric in _OF_A_BAND or is_label(metric)


def metric_label(metric: str) -> str:
    if metric == SELF_F1:
        return "Self-F1"
    if metric in RETRIEVAL_RANKS:
        return f"R@{RETRIEVAL_RANKS[metric]}"
    return METRIC_LABELS.get(metric) or _OF_A_BAND.get(metric, metric)


def checked(metric: str) -> str:
    if not (is_score(metric) or metric in (*OF_THE_RUN, SELF_F1, ALL_LABELS, *BY_LENGTH)):
        raise ValueError(
            f"{metric!r} is no metric. There are c_f1, s_f1, self_f1, hours, retrieval, a phrase label in capitals, "
            f"{ALL_LABELS}, {', '.join(BY_LENGTH)}, and either F1 for one length, "
            f"such as s_f1_6-10, of {', '.join(BANDS)}"
        )
    return metric


def spelled_out(metric: str, present: Iterable[str]) -> list[str]:
    """The metrics that this one stands for. For a group, those of it that are `present`."""
    present = list(dict.fromkeys(present))
    if metric == ALL_LABELS:
        return list(filter(is_label, present))
    return [name for name in BY_LENGTH[metric] if name in present] if metric in BY_LENGTH else [metric]
