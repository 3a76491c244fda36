"""What video added: each system that watched it, beside the same with shuffled clips and with none."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from vidgram.recipes.records import RUN, read_run
from vidgram.report.likelihoods import Group
from vidgram.report.results import Estimate, Result, over_seeds
from vidgram.report.rows import read_rows

_CONTROLS = {"shuffled": "Shuffled clips", "text": "Text alone"}


class Gain(NamedTuple):
    """Over one control. More is better in each."""

    control: str
    result: Result
    s_f1: dict[str, Estimate]
    """By benchmark."""
    likelihood: Estimate | None
    """Nats a held-out word that were saved."""


@dataclass(frozen=True)
class Comparison:
    result: Result
    gains: list[Gain]
    sharing: float | None
    """The scores of the teacher `pictures`, over those that it gives with shuffled clips."""


def comparisons(runs: Sequence[Mapping[str, Path]], groups: Sequence[Group]) -> Iterator[Comparison]:
    """Each of `runs` has a run's folder for `system`, and for `shuffled`, `text` or both."""
    by_experiment = {fit.result.runs[0].experiment: fit for group in groups for fit in group.fits}
    for folders in runs:
        rows = {role: read_rows([folder / "summary.csv"])[0] for role, folder in folders.items()}
        fits = {role: by_experiment[row.experiment] for role, row in rows.items()}
        own, gains = fits["system"].result, []
        for role in filter(fits.__contains__, _CONTROLS):
            control = fits[role].result
            pairs = {name: [side.estimates.get((name, "s_f1")) for side in (own, control)] for name in own.benchmarks}
            s_f1 = {name: gap for name, pair in pairs.items() if (gap := _less(*pair))}
            gains.append(Gain(_CONTROLS[role], control, s_f1, _less(fits[role].held_out, fits["system"].held_out)))
        true, dealt = (_picture_score(folders.get(role)) for role in ("system", "shuffled"))
        yield Comparison(own, gains, true / dealt if dealt else None)


def _less(first: Estimate | None, second: Estimate | None) -> Estimate | None:
    """Seed by seed where both have the same, and otherwise of the means."""
    if not (first and second):
        return None
    if first.by_seed.keys() != second.by_seed.keys():
        return Estimate(first.mean - second.mean, None)
    return over_seeds(("gain", seed, value - second.by_seed[seed]) for seed, value in first.by_seed.items())["gain"]


def _picture_score(folder: Path | None) -> float:
    if folder is None:
        return 0.0
    run = read_run(folder / RUN)
    entries = run["settings"].get("teachers", {}).items()
    names = (name for name, entry in entries if (entry.get("kind") or name) == "pictures")
    return sum(run.get("teacher_scores", {}).get(name, 0.0) for name in names)
