"""The scores of each benchmark by sentence length and by phrase label."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from vidgram.evaluation.scoring import BANDS
from vidgram.report.metrics import ALL_LABELS, spelled_out
from vidgram.report.results import Benchmark, Column, Result

_LABELS = 10
"""As many as fit across the page."""


@dataclass(frozen=True)
class Breakdown:
    title: str
    headings: dict[Column, str]
    results: list[Result]
    note: str


def breakdowns(results: Sequence[Result], benchmarks: Mapping[str, Benchmark]) -> Iterator[Breakdown]:
    for name, benchmark in benchmarks.items():
        scored = [result for result in results if name in result.benchmarks]
        present = [metric for result in scored for own, metric in result.estimates if own == name]
        if bands := [band for band in BANDS if f"s_f1_{band}" in present]:
            rows = [run.scores[name] for result in scored for run in result.runs if name in run.scores]
            counts = {key: value for row in rows for key, value in (row.model_extra or {}).items()}
            sizes = ", ".join(f"{counts.get(f'scored_{band}', '?')} with {band} words" for band in bands)
            headings = {(name, f"s_f1_{band}"): f"{band} words" for band in bands}
            title = f"{benchmark.label}: S-F1 by sentence length"
            yield Breakdown(title, headings, scored, f"Sentences scored: {sizes}.")
        if labels := spelled_out(ALL_LABELS, present):
            note = "The share of the reference's phrases with that label that a system finds."
            note += f" runs.csv also has {', '.join(labels[_LABELS:])}." if labels[_LABELS:] else ""
            headings = {(name, label): label for label in labels[:_LABELS]}
            yield Breakdown(f"{benchmark.label}: recall by label", headings, scored, note)
