"""A table of grounding results: our systems, then guesses that need no model, then the published values."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, TypedDict

from vidgram.base.files import atomic
from vidgram.grounding.scores import Scores
from vidgram.report.markup import MISSING, Cell, Grid, to_latex, to_markdown
from vidgram.report.results import Estimate, over_seeds
from vidgram.report.spreadsheet import write_csv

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
    blocks = [
        [
            _Line("measured", system, label, _over_seeds(dict(zip(seeds, runs[index * len(seeds) :], strict=False))))
            for index, (system, label) in enumerate(layout["systems"].items())
        ],
        [_Line("baseline", "", label, _fixed(values)) for label, values in runs[0].baselines.items()],
        [
            _Line(
                f"published in {CITATION}", "", f"{label} (published)", _fixed(dict(zip(metrics, values, strict=False)))
            )
            for label, values in layout["published"].items()
        ],
    ]
    notes = [
        "Scores are in percent. n is the number of seeds" + (", and ± their sample SD." if len(seeds) > 1 else "."),
        *dict.fromkeys(note for run in runs for note in run.notes),
        *layout["notes"],
        *([f"Rows in italics are from {CITATION}, on its own data and encoders."] if blocks[2] else []),
    ]

    def cells(line: _Line) -> list[Cell]:
        values = (line.estimates[metric].text(".2f") if metric in line.estimates else MISSING for metric in metrics)
        texts = [line.label, str(len(seeds)) if line.system else MISSING, *values]
        return [Cell(text, italic=line in blocks[2]) for text in texts]

    headings = [("", heading) for heading in ("Method", "n", *metrics)]
    grid = Grid(layout["name"], layout["caption"], headings, 1, [list(map(cells, b)) for b in blocks if b], notes)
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
            "notes": None if line in blocks[2] else " ".join(layout["notes"]),
        }
        for block in blocks
        for line in block
        for metric, estimate in line.estimates.items()
    ]
    with atomic(csv) as for_csv, atomic(markdown) as for_markdown, atomic(latex) as for_latex:
        write_csv(for_csv, list(records[0]), records)
        for file, text in ((for_markdown, to_markdown(grid)), (for_latex, to_latex(grid))):
            file.write_text(text, encoding="utf-8")


def _over_seeds(runs: Mapping[int, Scores]) -> dict[str, Estimate]:
    return over_seeds((metric, seed, value) for seed, run in runs.items() for metric, value in run.values.items())


def _fixed(values: Mapping[str, float]) -> dict[str, Estimate]:
    return {metric: Estimate(value, None) for metric, value in values.items()}
