"""A table of results as CSV, Markdown and LaTeX."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from vidgram.errors import InputError
from vidgram.files import atomic
from vidgram.report.markup import Cell, Grid, to_latex, to_markdown
from vidgram.report.provenance import describe_benchmark, notes
from vidgram.report.published import BENCHMARKS, CITATION
from vidgram.report.results import HOURS, METRIC_LABELS, Benchmark, Column, Result
from vidgram.report.selection import counterpart, rank, select
from vidgram.report.settings import TableSettings
from vidgram.report.spreadsheet import write_csv
from vidgram.scoring import LABELS

VERSION = 1

_MISSING = "\N{EN DASH}"


def write_table(
    rows: Iterable[Path], settings: TableSettings, csv: Path, markdown: Path, latex: Path
) -> None:
    """Write one table in three formats, from files of runs (see `rows.py`)."""
    blocks = select(rows, settings)
    selected = [result for block in blocks for result in block]
    benchmarks = _benchmarks(selected, settings)
    scores: list[str] = [metric for metric in settings.metrics if metric != "hours"]
    columns = [(name, metric) for name in benchmarks for metric in scores]
    if "hours" in settings.metrics:
        columns.append(HOURS)
    blocks = [shown for block in blocks if (shown := _shown(block, columns, settings))]
    if not blocks:
        raise InputError(f"{settings.name}: its runs have no value for {', '.join(settings.metrics)}.")

    grid = _grid(blocks, columns, benchmarks, settings)
    records = [record for block in blocks for result in block for record in _records(result, columns)]
    with atomic(csv) as csv_file, atomic(markdown) as markdown_file, atomic(latex) as latex_file:
        write_csv(csv_file, list(records[0]), records)
        markdown_file.write_text(to_markdown(grid), encoding="utf-8")
        latex_file.write_text(to_latex(grid), encoding="utf-8")


def _benchmarks(results: Sequence[Result], settings: TableSettings) -> dict[str, Benchmark]:
    if set(settings.metrics) == {"hours"}:
        return {}
    present = {name for result in results for name in result.benchmarks}
    names = settings.benchmarks or sorted(present, key=lambda name: (rank(name, BENCHMARKS), name))
    return {name: describe_benchmark(name, results, settings.name) for name in names}


def _shown(block: Sequence[Result], columns: Sequence[Column], settings: TableSettings) -> list[Result]:
    """The results that fill a cell, each followed by the paper's if the settings ask for it."""

    def fills_a_cell(result: Result) -> bool:
        return not result.estimates.keys().isdisjoint(columns)

    shown: list[Result] = []
    for result in filter(fills_a_cell, block):
        shown.append(result)
        if settings.paper is True and (theirs := counterpart(result, settings)) and fills_a_cell(theirs):
            shown = [*(other for other in shown if other is not theirs), theirs]
    return shown


def _records(result: Result, columns: Sequence[Column]) -> Iterator[dict[str, object]]:
    """The CSV's lines for one row of the table: one for each cell."""
    for name, metric in columns:
        if (estimate := result.estimates.get((name, metric))) is None:
            continue
        benchmark = result.benchmarks.get(name)
        sd_kind = "as published" if result.published else "sample (n - 1)"
        yield {
            "version": VERSION,
            "source": f"published in {CITATION}" if result.published else "measured",
            "system": result.system,
            "label": result.label,
            "corpus": result.corpus,
            "scale": result.scale,
            "sentences": result.sentences,
            "benchmark": name,
            "metric": metric,
            "mean": round(estimate.mean, 4),
            "sd": estimate.sd and round(estimate.sd, 4),
            "n": len(estimate.by_seed) or None,
            "sd_kind": None if estimate.sd is None else sd_kind,
            "seeds": " ".join(str(seed) for seed in estimate.by_seed if seed is not None),
            "values": " ".join(str(round(value, 4)) for value in estimate.by_seed.values()),
            "recipe": result.recipe,
            "decoder": result.decoder,
            "data": result.data,
            "encoders": result.encoders,
            "references": benchmark and benchmark.references,
            "convention": benchmark and benchmark.convention,
        }


def _grid(
    blocks: list[list[Result]],
    columns: list[Column],
    benchmarks: dict[str, Benchmark],
    settings: TableSettings,
) -> Grid:
    results = [result for block in blocks for result in block]
    trained = [result for result in results if result.corpus and not result.published]
    varied = [name for name in ("recipe", "decoder") if len({getattr(item, name) for item in trained}) > 1]
    counted = settings.paper != "only"

    def line(result: Result) -> list[Cell]:
        runs = max(len(result.estimates[column].by_seed) for column in columns if column in result.estimates)
        texts = [
            f"{result.label} (published)" if result.published and counted else result.label,
            _training_set(result),
            *(getattr(result, name) or _MISSING for name in varied),
            *([str(runs or _MISSING)] if counted else []),
            *(_value(result, column, runs) for column in columns),
        ]
        return [Cell(text, italic=result.published and counted) for text in texts]

    stubs = ["Method", "Training set", *map(str.capitalize, varied)]
    headings = [("", heading) for heading in (*stubs, *(["n"] if counted else []))]
    headings += [(benchmarks[name].label if name else "", METRIC_LABELS[metric]) for name, metric in columns]
    return Grid(
        name=settings.name,
        caption=settings.caption,
        headings=headings,
        text_columns=len(stubs),
        blocks=[[line(result) for result in block] for block in blocks],
        notes=[*_reading_notes(settings), *notes(results, list(benchmarks.values()))],
    )


def _reading_notes(settings: TableSettings) -> Iterator[str]:
    if settings.paper != "only":
        yield "Mean ± sample standard deviation over n seeds."
    if set(settings.metrics) != {"hours"}:
        yield "Scores are in percent."
    if not set(settings.metrics).isdisjoint(LABELS):
        yield "A phrase label's column is its recall."
    if "hours" in settings.metrics:
        yield "Hours are the training time of one run."


def _training_set(result: Result) -> str:
    if not result.corpus:
        return _MISSING
    size = result.scale
    if size in ("", "all"):
        size = f"{result.sentences:,}" if result.sentences else ""
    return f"{result.corpus_label} ({size})" if size else result.corpus_label


def _value(result: Result, column: Column, runs: int) -> str:
    if (estimate := result.estimates.get(column)) is None:
        return _MISSING
    form = ".1f"
    if column == HOURS:
        form = "g" if result.published else ".3f" if estimate.mean < 1 else ".1f"
    text = f"{estimate.mean:{form}}"
    if estimate.sd is not None:
        text += f" ± {estimate.sd:{form}}"
    return text if len(estimate.by_seed) == runs else f"{text} (n = {len(estimate.by_seed)})"
