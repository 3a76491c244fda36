"""What a reader should know before trusting a score: the marks beside it, and the warnings in words."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product

from vidgram.evaluation.baselines import COLLAPSED
from vidgram.report.metrics import METRIC_LABELS
from vidgram.report.results import Column, Result

COLLAPSED_MARK, UNBEATEN_MARK, CHOSEN_MARK = "†", "‡", "§"


def marks(result: Result, column: Column) -> str:
    """What stands beside one value of a table."""
    weak = COLLAPSED_MARK * (result.collapsed > 0 and bool(column[0])) + UNBEATEN_MARK * (column in result.unbeaten)
    return weak + CHOSEN_MARK * bool(result.chosen_on)


def marked(name: str, result: Result) -> str:
    """A result's name where no value stands to carry the mark of a choice on trees."""
    return f"{name} {CHOSEN_MARK}" if result.chosen_on else name


def mark_notes(results: Sequence[Result], columns: Sequence[Column]) -> Iterator[str]:
    """What † and ‡ mean, if the table has them."""
    if any(COLLAPSED_MARK in marks(result, column) for result in results for column in columns):
        yield (
            f"{COLLAPSED_MARK} Collapsed: in a run, at least {COLLAPSED:.0f}% of the phrases are those of left- or "
            "right-branching trees."
        )
    unbeaten: dict[str, dict[str, None]] = defaultdict(dict)
    for (name, metric), result in product(columns, results):
        if baseline := result.unbeaten.get((name, metric)):
            score = f"{baseline.score:.1f} {METRIC_LABELS[metric]} on {result.benchmarks[name].label}"
            unbeaten[baseline.label][score] = None
    if unbeaten:
        scores = "; ".join(f"{label} has {', '.join(scores)}" for label, scores in unbeaten.items())
        yield f"{UNBEATEN_MARK} No better than a baseline: {scores}."


def remedies(result: Result) -> str:
    """How training weakened its priors after a collapse, with the seeds if it did not do the same in all."""
    seeds = defaultdict(list)
    for run in result.runs:
        seeds[run.remedies].append(str(run.seed))
    if len(seeds) == 1:
        return next(iter(seeds))
    return " ".join(f"Seed {', '.join(which)}: {text}" for text, which in seeds.items() if text)


def warnings(result: Result) -> Iterator[str]:
    """A sentence for each fault of one result. They leave its name to the caller."""
    if result.chosen_on:
        yield f"It was chosen by its F1 on {result.chosen_on}, so it is not unsupervised."
    if result.collapsed:
        share, side = max(
            (getattr(run, f"{side}_branching") or 0, side) for run in result.runs for side in ("left", "right")
        )
        seeds = f" in {result.collapsed} of {len(result.runs)} seeds" if result.runs[1:] else ""
        reach = "up to " if result.collapsed > 1 else ""
        yield (
            f"It collapsed{seeds}: {reach}{share:.0f}% of its phrases are those of {side}-branching trees, "
            "which ignore the words."
        )
    shortfalls = defaultdict(list)
    for name, benchmark in result.benchmarks.items():
        if metric := next((metric for metric in ("s_f1", "c_f1") if (name, metric) in result.unbeaten), None):
            ours, baseline = result.estimates[name, metric].mean, result.unbeaten[name, metric]
            shortfalls[baseline.label, metric].append(f"{benchmark.label} ({ours:.1f} against {baseline.score:.1f})")
    for (label, metric), places in shortfalls.items():
        yield f"Its {METRIC_LABELS[metric]} is no better than the baseline {label} on {', '.join(places)}."
    if text := remedies(result):
        yield text
