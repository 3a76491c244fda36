"""The difference in S-F1 between two systems, with an interval over both seeds and sentences."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import stats

from vidgram.base.errors import InputError
from vidgram.evaluation.scoring import sentence_f1
from vidgram.evaluation.trees import read_trees
from vidgram.report.faults import marked
from vidgram.report.interval_figure import Difference, Line, draw_differences
from vidgram.report.markup import MISSING, Cell, Grid
from vidgram.report.provenance import describe_benchmark, notes
from vidgram.report.results import Result, summarise
from vidgram.report.rows import Run, read_rows, run_folder
from vidgram.report.tables import VERSION, write_formats

CONFIDENCE = 0.95


class Contrast(NamedTuple):
    """The folders of two systems' runs, one for each seed, and the benchmarks on which to compare them."""

    first: Sequence[str]
    second: Sequence[str]
    benchmarks: Sequence[str]


def difference(
    first: np.ndarray, second: np.ndarray, *, fixed: tuple[bool, bool] = (False, False), same_seeds: bool = False
) -> Difference:
    """`first` less `second`, both (seeds, sentences) on the same sentences.

    The variance is the sum of each system's over seeds and the paired one over sentences, and the degrees of freedom
    are Satterthwaite's. A bootstrap over so few seeds would be too narrow. `fixed` marks a system that no seed changes.
    Any other with one seed leaves its spread unknown, so there is no interval.

    With `same_seeds`, the variance over seeds is that of their differences, row by row. A seed sets the first weights
    and the order of the sentences, and these move both systems alike, often by more than the systems differ.
    """
    gaps = first.mean(0) - second.mean(0)
    varying = [table for table, still in zip((first, second), fixed, strict=True) if not still]
    if same_seeds and not any(fixed):
        varying = [first - second]
    samples = [gaps, *(table.mean(1) for table in varying)]
    mean = float(gaps.mean())
    if min(map(len, samples)) < 2:
        return Difference(mean, None, None)
    variances = np.array([sample.var(ddof=1) / len(sample) for sample in samples])
    if not variances.any():
        return Difference(mean, mean, mean)
    freedom = variances.sum() ** 2 / (variances**2 / [len(sample) - 1 for sample in samples]).sum()
    low, high = stats.t.interval(CONFIDENCE, freedom, mean, variances.sum() ** 0.5)
    return Difference(mean, float(low), float(high))


def as_sentences(score: float) -> list[float]:
    """A whole run's score in place of its sentences' scores. Two equal ones add no variance over sentences."""
    return [score, score]


def _is_fixed(result: Result) -> bool:
    """Another tool's file is taken as it is: how that tool varies with its seed is not known."""
    return result.system in ("left", "right") or bool(result.origin)


def write_differences(contrasts: Sequence[Contrast], runs: Path, references: Path, *outputs: Path) -> None:
    """Write the table as CSV, Markdown and LaTeX, and the figure as PNG and PDF, to `outputs` in that order.

    `runs` holds the runs' folders, and `references` a file of trees for each benchmark.
    """
    trees = cache(lambda benchmark: list(read_trees(references / f"{benchmark}.trees")))

    def row(folder: str) -> Run:
        return read_rows([runs / folder / "summary.csv"])[0]

    @cache
    def scores(folder: str, benchmark: str, convention: str) -> list[float]:
        return sentence_f1(trees(benchmark), read_trees(runs / folder / f"{benchmark}.trees"), convention)

    method = (
        "The interval is Student's, from the variance over seeds and the variance over sentences. "
        "Sentences are paired, and so are seeds where both systems have the same."
    )
    _write(contrasts, row, scores, method, outputs)


def redraw_differences(contrasts: Sequence[Contrast], runs_csv: Path, *outputs: Path) -> None:
    """As `write_differences`, from the rows alone. They keep no sentence's score, so the intervals are over seeds."""
    rows = {run_folder(run.system, run.corpus, run.scale, run.seed): run for run in read_rows([runs_csv])}

    def row(folder: str) -> Run:
        if folder not in rows:
            raise InputError(f"differences: {runs_csv} has no row of the run {folder}.")
        return rows[folder]

    def scores(folder: str, benchmark: str, _: str) -> list[float]:
        if benchmark not in rows[folder].scores:
            raise InputError(f"differences: {runs_csv} has no score of the run {folder} on {benchmark}.")
        return as_sentences(rows[folder].scores[benchmark].s_f1)

    method = (
        "The interval is Student's, from the variance over seeds alone: that over sentences is left out. "
        "Seeds are paired where both systems have the same."
    )
    _write(contrasts, row, scores, method, outputs)


def _write(
    contrasts: Sequence[Contrast],
    row: Callable[[str], Run],
    scores: Callable[[str, str, str], list[float]],
    method: str,
    outputs: Sequence[Path],
) -> None:
    """`row` takes a run's folder. `scores` takes that, a benchmark and a convention, and gives each sentence's F1."""
    csv, markdown, latex, png, pdf = outputs
    results: list[Result] = []
    benchmarks, blocks, records, drawn = {}, [], [], []
    for *folders, names in contrasts:
        rows = {run: row(run) for side in folders for run in side}
        sides = [sorted(side, key=lambda run: rows[run].seed or 0) for side in folders]
        by_experiment = {result.runs[0].experiment: result for result in summarise(rows.values())}
        first, second = (by_experiment[rows[side[0]].experiment] for side in sides)
        same_seeds = len({tuple(rows[run].seed for run in side) for side in sides}) == 1
        results += first, second
        fixed = _is_fixed(first), _is_fixed(second)
        lines, gaps = [], {}
        for name in names:
            benchmark = benchmarks[name] = describe_benchmark(name, [first, second], "differences")
            tables = (np.array([scores(run, name, benchmark.convention) for run in side]) for side in sides)
            gap = gaps[benchmark.label] = difference(*tables, fixed=fixed, same_seeds=same_seeds)
            interval = MISSING if gap.low is None else f"{gap.low:+.1f} to {gap.high:+.1f}"
            seeds = " and ".join(str(len(side)) for side in sides)
            texts = (
                *(marked(side.name, side) for side in (first, second)),
                benchmark.label,
                f"{gap.mean:+.1f}",
                interval,
                seeds,
            )
            lines.append([Cell(text) for text in texts])
            record: dict[str, object] = {"version": VERSION, "benchmark": name}
            for role, result, side in zip(("of", "less"), (first, second), sides, strict=True):
                record |= {f"{role}_{key}": getattr(result, key) for key in ("system", "corpus", "scale")}
                record[f"{role}_n"] = len(side)
            record |= {key: value and round(value, 4) for key, value in gap._asdict().items()}
            for role, result in ("of", first), ("less", second):
                record |= {f"{role}_chosen_on": result.chosen_on, f"{role}_origin": result.origin}
            records.append(record)
        blocks.append(lines)
        is_alike = first.training_set == second.training_set
        drawn.append(Line(marked(first.name, first), marked(second.label if is_alike else second.name, second), gaps))
    headings = ["System", "Less", "Benchmark", "S-F1", f"{CONFIDENCE:.0%} interval", "Seeds"]
    method += " A trained system with one seed has none."
    if any(result.origin for result in results):
        method += " Another tool's trees count as fixed, so its own spread over seeds is left out."
    footnotes = [method, *notes(results, list(benchmarks.values()))]
    grid = Grid("differences", "Differences between systems.", [("", text) for text in headings], 3, blocks, footnotes)
    write_formats(grid, records, csv, markdown, latex)
    draw_differences(drawn, " ".join(footnotes), png, pdf)
