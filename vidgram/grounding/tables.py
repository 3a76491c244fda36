"""A table of grounding results: our systems, then guesses that need no model, then the published values."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, TypedDict

from vidgram.grounding.scores import Scores
from vidgram.report.markup import MISSING, Cell, Grid
from vidgram.report.results import Estimate, over_seeds
from vidgram.report.tables import write_formats

VERSION = 1
CITATION = "Tan et al. (2021)"


class Layout(TypedDict):
    """What the config says of a table."""

    name: str
    caption: str
    systems: dict[str, str]
    """The label of each."""
    seeds: list[int]
    published: dict[str, list[float]]
    """Values for the leading columns, by label."""
    notes: list[str]


class _Line(NamedTuple):
    source: str
    system: str
    label: str
    estimates: dict[str, Estimate]


def write_table(layout: Layout, files: Sequence[Path], csv: Path, markdown: Path, latex: Path) -> None:
    """`files` are the runs' scores, system by system and seed by seed."""
    runs, seeds = [Scores.read(file) for file in files], layout["seeds"]
    metrics = list(runs[0].values)
    measured = []
    for index, (system, label) in enumerate(layout["systems"].items()):
        own = zip(seeds, runs[index * len(seeds) :], strict=False)
        estimates = over_seeds((metric, seed, value) for seed, run in own for metric, value in run.values.items())
        measured.append(_Line("measured", system, label, estimates))
    baselines = [_Line("baseline", "", label, _fixed(values.items())) for label, values in runs[0].baselines.items()]
    published = [
        _Line(f"published in {CITATION}", "", f"{label} (published)", _fixed(zip(metrics, values, strict=False)))
        for label, values in layout["published"].items()
    ]
    notes = [
        "Scores are in percent. n is the number of seeds" + (", and ± their sample SD." if len(seeds) > 1 else "."),
        *dict.fromkeys(note for run in runs for note in run.notes),
        *layout["notes"],
        *([f"Rows in italics are from {CITATION}, on its own data and encoders."] if published else []),
    ]

    def cells(line: _Line) -> list[Cell]:
        values = (line.estimates[metric].text(".2f") if metric in line.estimates else MISSING for metric in metrics)
        texts = [line.label, str(len(seeds)) if line.system else MISSING, *values]
        return [Cell(text, italic=line in published) for text in texts]

    headings = [("", heading) for heading in ("Method", "n", *metrics)]
    blocks = [list(map(cells, block)) for block in (measured, baselines, published) if block]
    grid = Grid(layout["name"], layout["caption"], headings, 1, blocks, notes)
    records = [
        {
            "version": VERSION,
            "source": line.source,
            "system": line.system,
            "label": line.label,
            "metric": metric,
            "mean": round(estimate.mean, 4),
            "sd": estimate.sd and round(estimate.sd, 4),
            "seeds": " ".join(map(str, estimate.by_seed)),
            "values": " ".join(str(round(value, 4)) for value in estimate.by_seed.values()),
            "notes": None if line in published else " ".join(layout["notes"]),
        }
        for line in measured + baselines + published
        for metric, estimate in line.estimates.items()
    ]
    write_formats(grid, records, csv, markdown, latex)


def _fixed(values: Iterable[tuple[str, float]]) -> dict[str, Estimate]:
    return {metric: Estimate(value, None) for metric, value in values}
