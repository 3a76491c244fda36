"""A table of results as CSV, Markdown and LaTeX."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product
from pathlib import Path

from vidgram.base.errors import InputError
from vidgram.base.files import atomic
from vidgram.recipes.records import RETRIEVAL_RANKS
from vidgram.report.faults import mark_notes, marks
from vidgram.report.markup import MISSING, Cell, Grid, to_latex, to_markdown
from vidgram.report.metrics import ALL_LABELS, METRIC_LABELS, OF_THE_RUN, SELF_F1, is_label, metric_label, spelled_out
from vidgram.report.provenance import describe_benchmark, notes
from vidgram.report.published import BENCHMARKS, CITATION, cited_result
from vidgram.report.results import HOURS, Benchmark, Column, Result
from vidgram.report.selection import counterpart, rank, select
from vidgram.report.settings import TableSettings
from vidgram.report.spreadsheet import write_csv

VERSION = 1

_Arrangement = tuple[list[tuple[str, str]], list[list[list[Cell]]]]
"""The headings of the values, and the blocks of a `Grid`."""


def write_table(rows: Iterable[Path], settings: TableSettings, csv: Path, markdown: Path, latex: Path) -> None:
    """Write one table in three formats, from files of runs (see `rows.py`)."""
    rows = list(rows)
    blocks = select(rows, settings)
    benchmarks = _benchmarks([result for block in blocks for result in block], settings)
    if SELF_F1 in settings.metrics:
        # That module imports SciPy, which other tables should not wait for.
        from vidgram.report.agreement import with_self_f1

        blocks = with_self_f1(blocks, rows, list(benchmarks))
    selected = [result for block in blocks for result in block]
    columns = _score_columns(selected, list(benchmarks), settings)
    columns += [("", name) for metric in settings.metrics for name in OF_THE_RUN.get(metric, ())]
    blocks = [shown for block in blocks if (shown := _shown(block, columns, settings))]
    if not blocks:
        raise InputError(f"{settings.name}: its runs have no value for {', '.join(settings.metrics)}.")
    if settings.cited:
        blocks.append(_cited(columns, settings))

    results = [result for block in blocks for result in block]
    if settings.layout == "scales":
        headings, cells = _by_scale(blocks, columns[0], settings)
    elif settings.layout == "languages":
        headings, cells = _by_language(blocks, columns, benchmarks, settings)
    else:
        headings, cells = _by_result(blocks, columns, benchmarks, settings)
    stub = _stub(results[0], results, settings)
    headings[:0] = [("", heading) for heading in (*stub, *([] if settings.paper == "only" else ["n"]))]
    footnotes = [*settings.notes, *_reading_notes(results, settings), *mark_notes(results, columns)]
    footnotes += notes(results, list(benchmarks.values()), HOURS in columns)
    grid = Grid(settings.name, settings.caption, headings, len(stub), cells, footnotes, settings.latex == "tabular")
    records = [record for result in results for record in _records(result, columns)]
    if {metric for _, metric in columns} == {settings.metrics[0]}:
        records = [record | {settings.metrics[0]: record["mean"]} for record in records]
    write_formats(grid, records, csv, markdown, latex)


def write_formats(grid: Grid, records: Sequence[Mapping[str, object]], csv: Path, markdown: Path, latex: Path) -> None:
    with atomic(csv) as csv_file, atomic(markdown) as markdown_file, atomic(latex) as latex_file:
        write_csv(csv_file, list(records[0]), records)
        markdown_file.write_text(to_markdown(grid), encoding="utf-8")
        latex_file.write_text(to_latex(grid), encoding="utf-8")


def _benchmarks(results: Sequence[Result], settings: TableSettings) -> dict[str, Benchmark]:
    if set(settings.metrics) <= OF_THE_RUN.keys():
        return {}
    present = {name for result in results for name in result.benchmarks}
    names = settings.benchmarks or sorted(present, key=lambda name: (rank(name, BENCHMARKS), name))
    return {name: describe_benchmark(name, results, settings.name) for name in names}


def _score_columns(results: Sequence[Result], benchmarks: Sequence[str], settings: TableSettings) -> list[Column]:
    """A metric that is not the paper's must have a value somewhere, or its name is likely to be wrong."""
    present = {
        name: [metric for result in results for benchmark, metric in result.estimates if benchmark == name]
        for name in benchmarks
    }
    known = dict.fromkeys(metric for metrics in present.values() for metric in metrics)
    scores = [metric for metric in settings.metrics if metric not in OF_THE_RUN]
    for metric in scores:
        if metric not in (*METRIC_LABELS, SELF_F1) and known.keys().isdisjoint(spelled_out(metric, known)):
            raise InputError(
                f"{settings.name}: its runs have no value for {metric}, only for {', '.join(known) or 'hours'}."
            )
    columns = ((name, part) for name in benchmarks for metric in scores for part in spelled_out(metric, present[name]))
    return list(dict.fromkeys(columns))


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


def _cited(columns: Sequence[Column], settings: TableSettings) -> list[Result]:
    """A cited score that has no column is likely to be under a wrong name."""
    results = [cited_result(cited, number) for number, cited in enumerate(settings.cited, 1)]
    for result in results:
        if not result.estimates or not result.estimates.keys() <= set(columns):
            known = ", ".join(f"{metric} on {name}" for name, metric in columns if name)
            raise InputError(f"{settings.name}: the cited row {result.label} needs scores among the table's: {known}.")
    return results


def _records(result: Result, columns: Sequence[Column]) -> Iterator[dict[str, object]]:
    """The CSV's lines for one row of the table: one for each cell."""
    for name, metric in columns:
        if (estimate := result.estimates.get((name, metric))) is None:
            continue
        benchmark, baseline = result.benchmarks.get(name), result.unbeaten.get((name, metric))
        sd_kind = "as published" if result.published else "sample (n - 1)"
        yield {
            "version": VERSION,
            "source": f"published in {result.citation or CITATION}" if result.published else "measured",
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
            "prior": result.prior,
            "hardware": result.hardware if metric == "hours" else None,
            "references": benchmark and benchmark.references,
            "convention": benchmark and benchmark.convention,
            "language": result.runs[0].language if result.runs else None,
            "collapsed_seeds": result.collapsed or None,
            "no_better_than": baseline and baseline.label,
            "chosen_on": result.chosen_on,
            "origin": result.origin,
            "grid_values": result.runs[0].grid_values if result.runs else None,
        }


def _by_result(
    blocks: list[list[Result]], columns: list[Column], benchmarks: dict[str, Benchmark], settings: TableSettings
) -> _Arrangement:
    """A row for each result, and a column for each benchmark and metric."""
    results = [result for block in blocks for result in block]

    def line(result: Result) -> list[Cell]:
        runs = max(len(result.estimates[column].by_seed) for column in columns if column in result.estimates)
        cells = [_cell(result, column, runs, results, settings) for column in columns]
        return _opening(result, _stub(result, results, settings).values(), runs, settings) + cells

    headings = [(benchmarks[name].label if name else "", metric_label(metric)) for name, metric in columns]
    return headings, [[line(result) for result in block] for block in blocks]


def _by_scale(blocks: list[list[Result]], column: Column, settings: TableSettings) -> _Arrangement:
    """A row for each system, and a column for each training set: the shape of the paper's cost table."""
    results = [result for block in blocks for result in block]
    sets: dict[tuple[str, str], list[Result]] = defaultdict(list)
    rows: dict[tuple[object, ...], dict[tuple[str, str], Result]] = defaultdict(dict)
    for result in results:
        training_set = (result.corpus_label, result.scale or MISSING)
        sets[training_set].append(result)
        rows[result.system, result.published, result.recipe, result.decoder][training_set] = result
    corpora = list(dict.fromkeys(corpus for corpus, _ in sets))
    order = sorted(sets, key=lambda training_set: corpora.index(training_set[0]))

    def line(row: dict[tuple[str, str], Result]) -> list[Cell]:
        first = next(iter(row.values()))
        runs = max(len(result.estimates[column].by_seed) for result in row.values())
        cells = [_cell(row[key], column, runs, sets[key], settings) if key in row else Cell(MISSING) for key in order]
        return _opening(first, _stub(first, results, settings).values(), runs, settings) + cells

    return order, [[line(row) for row in rows.values()]]


def _by_language(
    blocks: list[list[Result]], columns: list[Column], benchmarks: dict[str, Benchmark], settings: TableSettings
) -> _Arrangement:
    """A row for each system, whatever it was trained on. A mirror image stands below its original, if that is shown."""
    results = [result for block in blocks for result in block]
    originals = {name: entry.mirror_of for name, entry in benchmarks.items() if entry.mirror_of in benchmarks}
    shown = [column for column in columns if column[0] not in originals]

    def lines(block: list[Result]) -> Iterator[list[Cell]]:
        rows: dict[tuple[str, str, str, bool], dict[Column, tuple[Result, Column]]] = defaultdict(dict)
        for result, (name, metric) in product(block, columns):
            if (name, metric) in result.estimates:
                row = rows[result.system, result.recipe, result.decoder, name in originals]
                other, _ = row.setdefault((originals.get(name, name), metric), (result, (name, metric)))
                if other is not result:
                    raise InputError(
                        f"{settings.name}: {other.name} and {result.name} are both scored on {name}, and the layout "
                        "`languages` has one cell for them. Choose one by the table's `corpora` or `scales`."
                    )
        systems = [result.system for result in block]
        for key in sorted(rows, key=lambda key: (systems.index(key[0]), key[1:])):
            row, first = rows[key], next(iter(rows[key].values()))[0]
            runs = max(len(result.estimates[column].by_seed) for result, column in row.values())
            names = _stub(first, results, settings)
            names["Method"] += ", mirrored" if key[-1] else ""
            cells = [_cell(*row[at], runs, results, settings) if at in row else Cell(MISSING) for at in shown]
            yield _opening(first, names.values(), runs, settings) + cells

    headings = [(benchmarks[name].label, metric_label(metric)) for name, metric in shown]
    return headings, [list(lines(block)) for block in blocks]


def _is_aside(result: Result, settings: TableSettings) -> bool:
    """Whether this is a cited row, or one of the paper's among ours."""
    return bool(result.citation) or (result.published and settings.paper != "only")


def _opening(result: Result, names: Iterable[str], runs: int, settings: TableSettings) -> list[Cell]:
    """The cells before a row's values: its names and, unless all rows are the paper's, its number of runs."""
    texts = [*names, *([] if settings.paper == "only" else [str(runs or MISSING)])]
    return [Cell(text, italic=_is_aside(result, settings)) for text in texts]


def _stub(result: Result, results: Sequence[Result], settings: TableSettings) -> dict[str, str]:
    """What tells the system of `result` from the others, by heading."""
    stub = {"Method": result.label}
    if settings.layout == "encoders":
        stub = dict(zip(("Video encoder", "Span encoder"), _encoders(result), strict=True))
    if _is_aside(result, settings):
        stub[list(stub)[-1]] += " (cited)" if result.citation else " (published)"
    if settings.layout not in ("scales", "languages"):
        stub["Training set"] = result.training_set or MISSING
    trained = [other for other in results if other.corpus and not other.published]
    for name in ("recipe", "decoder"):
        if len({getattr(other, name) for other in trained}) > 1:
            stub[name.capitalize()] = getattr(result, name) or MISSING
    return stub


def _encoders(result: Result) -> Sequence[str]:
    """The video and span encoders, from a label such as `MM + LSTM` or else from the run's own account."""
    match = re.fullmatch(r"(.+) \+ (.+)", result.label) or re.fullmatch("video: (.+); spans: (.+)", result.encoders)
    if not match:
        return f"none ({result.label})", "none"
    # The systems of a grid may have the same encoders.
    is_of_grid = result.runs and result.runs[0].grid and match.string != result.label
    return match[1], f"{match[2]}: {result.label}" if is_of_grid else match[2]


def _cell(result: Result, column: Column, runs: int, rivals: Sequence[Result], settings: TableSettings) -> Cell:
    aside = _is_aside(result, settings)
    if (estimate := result.estimates.get(column)) is None:
        return Cell(MISSING, italic=aside)
    form = "g" if result.published and column == HOURS else f".{estimate.decimals(column)}f"
    text = estimate.text(form) + ("" if len(estimate.by_seed) == runs else f" (n = {len(estimate.by_seed)})")
    competing = (item for item in rivals if not (_is_aside(item, settings) or item.is_ceiling))
    means = [item.estimates[column].mean for item in competing if column in item.estimates]
    is_best = (
        not (aside or result.is_ceiling)
        and len(means) > 1
        and estimate.mean == (min if column == HOURS else max)(means)
    )
    return Cell(f"{text} {marks(result, column)}".rstrip(), italic=aside, bold=settings.bold_best and is_best)


def _retrieval_notes(results: Sequence[Result]) -> Iterator[str]:
    yield "R@k is the share of held-out sentences whose own clip the matcher ranks among the best k held-out clips."
    pools = {
        (result.training_set, run.retrieval_sentences, run.retrieval_clips): None
        for result in results
        for run in result.runs
    }
    for training_set, sentences, clips in pools:
        if clips:
            chance = ", ".join(f"{min(100, 100 * k / clips):.1f} at R@{k}" for k in RETRIEVAL_RANKS.values())
            yield f"{training_set} leaves {sentences:,} sentences of {clips:,} clips, where chance has {chance}."


def _reading_notes(results: Sequence[Result], settings: TableSettings) -> Iterator[str]:
    partial = [result.name for result in results if result.corpus and result.size != result.scale]
    if partial and settings.layout == "scales":
        yield f"Sentences trained on: {'; '.join(partial)}."
    if settings.layout == "scales" and settings.metrics != ("hours",):
        label = describe_benchmark(settings.benchmarks[0], results, settings.name).label
        yield f"{metric_label(settings.metrics[0])} on {label}."
    if any(len(estimate.by_seed) > 1 for result in results for estimate in result.estimates.values()):
        yield "Mean ± sample standard deviation over n seeds."
    elif settings.paper != "only":
        yield "n is the number of seeds."
    if set(settings.metrics) != {"hours"}:
        yield "Scores are in percent."
    if any(is_label(metric) or metric == ALL_LABELS for metric in settings.metrics):
        yield "A phrase label's column is its recall."
    if SELF_F1 in settings.metrics:
        yield "Self-F1 is the mean S-F1 between the trees of two seeds, over all pairs of seeds."
    if "hours" in settings.metrics:
        yield "Hours are the training time of one run."
    if "retrieval" in settings.metrics:
        yield from _retrieval_notes(results)
    if settings.layout == "languages" and (trained := [result.training_set for result in results if result.corpus]):
        yield f"Each score is that of grammars trained on one corpus: {'; '.join(dict.fromkeys(trained))}."
    if any(result.is_ceiling for result in results):
        yield "The ceiling is the best binary tree for each reference tree, and no baseline to beat."
    if settings.bold_best:
        yield "Bold marks the best mean of a column."
