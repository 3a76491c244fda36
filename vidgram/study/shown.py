"""Which runs the page shows. The config alone decides, and never a score."""

import math
from collections import defaultdict
from dataclasses import replace

from vidgram.study.plan import Run, Study


def shown_grammars(study: Study) -> dict[str, list[str]]:
    """For each system and corpus in the config's order, the folder of the first seed at the largest scale.

    Each comes with the folders of all seeds at that scale.
    """
    groups: dict[tuple[str, str], list[Run]] = defaultdict(list)
    for run in study.runs.values():
        if study.has_grammar(run) and _is_wanted(study, run):
            groups[run.system, run.corpus].append(run)
    shown = {}
    for runs in list(groups.values())[: study.config.page.grammars]:
        first = max(runs, key=lambda run: study.size(run.corpus, run.scale) or math.inf)
        shown[first.folder] = [run.folder for run in runs if replace(run, seed=first.seed) == first]
    return shown


def shown_outsiders(study: Study) -> list[str]:
    """The folders of other tools' trees."""
    return [folder for folder, run in study.runs.items() if study.is_outside(run.system) and _is_wanted(study, run)]


def _is_wanted(study: Study, run: Run) -> bool:
    return run.system in (study.config.page.systems or [run.system])
