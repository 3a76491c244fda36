"""What video added: each system that watched it, beside the same with shuffled clips and with none."""

import filecmp
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from vidgram.base.run_files import RUN, WEIGHTS
from vidgram.recipes.records import read_run
from vidgram.report.likelihoods import Fit
from vidgram.report.results import Estimate, Result, over_seeds
from vidgram.report.rows import read_rows

_CONTROLS = {"shuffled": "Shuffled clips", "text": "Text alone"}


class Controls(NamedTuple):
    """A system that watched video, and its controls."""

    runs: Mapping[str, Path]
    """The folder of one run of the `system`, and of its control `shuffled`, its control `text`, or both."""
    teachers: Mapping[str, str]
    """The description of each of the system's teachers that read clips, by its name."""


class Gain(NamedTuple):
    """What a system gained over one control. More is better in each figure."""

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
    ratios: dict[str, float]
    """For each teacher that reads clips, by its description: its mean score over that with shuffled clips."""
    is_unchanged: bool
    """Whether shuffling the clips gave the very same grammar, so that no gain can be the video's."""

    @property
    def is_collapsed(self) -> bool:
        """Whether a run of the system or of a control collapsed."""
        return bool(self.result.collapsed) or any(gain.result.collapsed for gain in self.gains)

    @property
    def spreads(self) -> list[float | None]:
        """The standard deviation of each figure. It is None where the seeds give none."""
        return [figure.sd for gain in self.gains for figure in (*gain.s_f1.values(), gain.likelihood) if figure]


def comparisons(systems: Sequence[Controls], groups: Mapping[str, Sequence[Fit]]) -> Iterator[Comparison]:
    by_experiment = {fit.result.runs[0].experiment: fit for group in groups.values() for fit in group}
    for folders, teachers in systems:
        rows = {role: read_rows([folder / "summary.csv"])[0] for role, folder in folders.items()}
        fits = {role: by_experiment[row.experiment] for role, row in rows.items()}
        own, gains = fits["system"].result, []
        for role in filter(fits.__contains__, _CONTROLS):
            control = fits[role].result
            pairs = {name: [side.estimates.get((name, "s_f1")) for side in (own, control)] for name in own.benchmarks}
            s_f1 = {name: gap for name, pair in pairs.items() if (gap := _less(*pair))}
            gains.append(Gain(_CONTROLS[role], control, s_f1, _less(fits[role].held_out, fits["system"].held_out)))
        if "shuffled" not in folders:
            yield Comparison(own, gains, {}, is_unchanged=False)
            continue
        pair = folders["system"], folders["shuffled"]
        true, shuffled = (read_run(folder / RUN).get("teacher_scores", {}) for folder in pair)
        ratios = {
            text: true[name] / shuffled[name] for name, text in teachers.items() if name in true and shuffled.get(name)
        }
        seeds = {run.seed for run in own.runs} & {run.seed for run in fits["shuffled"].result.runs}
        is_unchanged = bool(seeds) and all(_have_same_weights(*pair, seed) for seed in seeds)
        yield Comparison(own, gains, ratios, is_unchanged)


def _have_same_weights(first: Path, second: Path, seed: int | None) -> bool:
    """Whether the runs of this seed that lie beside two runs' folders ended with the same grammar."""
    one, other = (folder.with_name(f"seed-{seed}") / WEIGHTS for folder in (first, second))
    return filecmp.cmp(one, other, shallow=False)


def _less(first: Estimate | None, second: Estimate | None) -> Estimate | None:
    """Seed by seed where both have the same, and otherwise of the means."""
    if not (first and second):
        return None
    if first.by_seed.keys() != second.by_seed.keys():
        return Estimate(first.mean - second.mean, None)
    return over_seeds(("gain", seed, value - second.by_seed[seed]) for seed, value in first.by_seed.items())["gain"]
