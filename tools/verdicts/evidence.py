"""From a study's table to the differences that a claim is about, and from those to a verdict."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from vidgram.base.errors import InputError
from vidgram.report.claims import FAILS, HOLDS
from vidgram.report.interval_figure import Difference
from vidgram.report.intervals import as_sentences, difference
from vidgram.report.spreadsheet import read_csv

NOT_TRIED = "not tried"

Cells = Mapping[str, str]
"""A line of a table's CSV, or the cells by which one is chosen."""


@dataclass(frozen=True)
class Comparison:
    """The claim that one row of a table scores above another. A string names a row by its system."""

    label: str
    higher: str | Cells
    lower: str | Cells


@dataclass(frozen=True, kw_only=True)
class Trial:
    """A claim, and where in `results/` it is put to the test."""

    claim: str
    """A clause that can stand in a list, since the README repeats it."""
    source: str
    """Where the paper makes the claim."""
    data: str
    study: str
    laid_over: str = ""
    """The config that comes before the study's own, if that is an overlay."""
    table: str
    """The name of a table of the study, which is also its target. It may be `differences`."""
    comparisons: Sequence[Comparison]
    measures: Mapping[str, Cells]
    """The cells that choose each benchmark or metric, by the name that the page gives it."""

    @property
    def configs(self) -> tuple[str, ...]:
        """What follows `--configfile`. After the first, a word without its ending would be a target."""
        return (self.laid_over, f"{self.study}.yaml") if self.laid_over else (self.study,)

    def file(self, results: Path, suffix: str) -> Path:
        return results / self.study / "tables" / f"{self.table}.{suffix}"


def measure(trial: Trial, results: Path) -> dict[str, dict[str, Difference]]:
    """The differences of a trial by comparison and measure. There are none until its study has written the table."""
    path = trial.file(results, "csv")
    if not path.exists():
        return {}
    columns, *rows = (cells for _, cells in read_csv(path))
    lines = [dict(zip(columns, cells, strict=True)) for cells in rows]

    def find(wanted: Cells) -> Cells:
        found = [line for line in lines if wanted.items() <= line.items()]
        if len(found) != 1:
            raise InputError(f"{path} has {len(found)} lines with {dict(wanted)}, and '{trial.claim}' needs one.")
        return found[0]

    def compare(comparison: Comparison, cells: Cells) -> Difference:
        higher, lower = _cells(comparison.higher), _cells(comparison.lower)
        if trial.table != "differences":
            return _over_seeds(find({**cells, **higher}), find({**cells, **lower}))
        sides = {f"of_{key}": higher[key] for key in higher} | {f"less_{key}": lower[key] for key in lower}
        line = find({**cells, **sides})
        low, high = (float(line[end]) if line[end] else None for end in ("low", "high"))
        return Difference(float(line["mean"]), low, high)

    return {
        comparison.label: {name: compare(comparison, cells) for name, cells in trial.measures.items()}
        for comparison in trial.comparisons
    }


def _cells(row: str | Cells) -> Cells:
    return {"system": row} if isinstance(row, str) else row


def _over_seeds(higher: Cells, lower: Cells) -> Difference:
    """The difference between two lines of a table. A line without seeds is a guess that no seed changes."""

    def scores(line: Cells) -> np.ndarray:
        return np.array([as_sentences(float(value)) for value in (line["values"] or line["mean"]).split()])

    fixed = not higher["seeds"], not lower["seeds"]
    return difference(scores(higher), scores(lower), fixed=fixed, same_seeds=higher["seeds"] == lower["seeds"])


def judge(differences: Mapping[str, Mapping[str, Difference]]) -> tuple[str, str]:
    """The verdict on what `measure` gave, and a word on why, if it needs one. The page states these rules."""
    comparisons = [list(by_measure.values()) for by_measure in differences.values()]
    every = [gap for gaps in comparisons for gap in gaps]
    if not every:
        return NOT_TRIED, ""
    if any(gap.low is None for gap in every):
        return NOT_TRIED, "one seed"
    is_ahead = all(gap.mean > 0 for gap in every)
    is_clear = all(any(gap.low is not None and gap.low > 0 for gap in gaps) for gaps in comparisons)
    if is_ahead and is_clear:
        return HOLDS, ""
    if any(gap.high is not None and gap.high < 0 for gap in every):
        return FAILS, "reversed"
    return FAILS, "a gain, but within noise" if is_ahead else "no clear gain"
