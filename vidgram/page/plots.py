"""The page's plots, as SVG."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from vidgram.report.canvas import styled, to_svg
from vidgram.report.faults import marked
from vidgram.report.figures import compose_figure, system_looks
from vidgram.report.results import Result
from vidgram.report.settings import FigureSettings
from vidgram.report.writing import columns

Curve = Sequence[Mapping[str, Any]]
"""The points of a run's record."""

_LOSSES = {
    "nats_per_word": ("fit in training", "Nats a word"),
    "matching": ("video matching loss", "Loss a sentence"),
}
_WATCHED = {
    "development_nats_per_word": ("fit on {}", "Nats a word"),
    "development_s_f1": ("S-F1 on {}", "S-F1 (%)"),
}
_CHOSEN: dict[str, Any] = {"marker": "o", "markersize": 11, "markerfacecolor": "none", "zorder": 4}
_MARKERS_PER_CURVE = 8
_LEGEND_COLUMNS = 66


@dataclass(frozen=True)
class Plot:
    svg: bytes
    description: str
    """For a reader who cannot see it."""


def scale_plots(runs: Path, results: Sequence[Result]) -> list[Plot]:
    """S-F1 against scale, for each corpus and benchmark that have more than one scale."""
    scored: dict[tuple[str, str], list[Result]] = {}
    for result in results:
        for benchmark in result.benchmarks if result.corpus else ():
            scored.setdefault((result.corpus, benchmark), []).append(result)
    plots = []
    for (corpus, benchmark), points in scored.items():
        if len({point.scale for point in points}) > 1:
            with styled():
                figure, _ = compose_figure([runs], FigureSettings(name="page", benchmark=benchmark, corpus=corpus))
                svg = to_svg(figure)
            names = f"{points[0].benchmarks[benchmark].label} against training sentences from {points[0].corpus_label}"
            plots.append(Plot(svg, f"S-F1 on {names}. The table below has the values."))
    return plots


def curve_of(run: Mapping[str, Any]) -> Curve:
    """The points of training, and then those that were measured on development sentences."""
    watched = (
        {f"development_{key}": value for key, value in point.items()}
        | {"step": point["step"], "chosen": point["step"] == run.get("chosen_step")}
        for point in run.get("development", ())
    )
    return [*run["curve"], *watched]


def development_plots(curves: Sequence[tuple[Result, Sequence[Curve]]], results: Sequence[Result]) -> list[Plot]:
    """Systems share a plot if they share the corpus and were watched on the same sentences."""
    groups = defaultdict(list)
    for result, seeds in curves:
        groups[result.corpus, result.runs[0].watched_on].append((result, seeds))
    return [
        plot
        for (_, sentences), group in groups.items()
        for plot in learning_plots(
            group, results, {key: (name.format(sentences), unit) for key, (name, unit) in _WATCHED.items()}
        )
    ]


def learning_plots(
    curves: Sequence[tuple[Result, Sequence[Curve]]],
    results: Sequence[Result],
    losses: Mapping[str, tuple[str, str]] = _LOSSES,
) -> list[Plot]:
    """For each corpus and loss, a line for each seed of each of the experiments in `curves`."""
    plots = []
    for corpus in dict.fromkeys(result.corpus for result, _ in curves):
        looks = system_looks([result for result in results if result.corpus == corpus], {})
        for loss, (name, unit) in losses.items():
            drawn = [
                (result, measured)
                for result, seeds in curves
                if result.corpus == corpus and (measured := _having(loss, seeds))
            ]
            if drawn:
                plots.append(_learning_plot(drawn, loss, name, unit, looks))
    return plots


def _having(loss: str, seeds: Sequence[Curve]) -> list[Curve]:
    """The seeds that measured it, and of each the points that did."""
    curves = ([point for point in seed if point.get(loss) is not None] for seed in seeds)
    return [curve for curve in curves if any(point[loss] for point in curve)]


def _learning_plot(
    curves: Sequence[tuple[Result, Sequence[Curve]]],
    loss: str,
    name: str,
    unit: str,
    looks: Mapping[str, Mapping[str, Any]],
) -> Plot:
    title = f"{curves[0][0].corpus_label}: {name}"
    with styled():
        figure = Figure(figsize=(4.8, 3.1))
        figure.subplots_adjust(left=0.09, right=0.99, top=0.86)
        axes = figure.subplots()
        lines, labels = [], []
        for index, (result, seeds) in enumerate(curves):
            look = looks[result.system]
            first, *others = (([point["step"] for point in seed], [point[loss] for point in seed]) for seed in seeds)
            # The systems' curves often coincide, so their markers take turns.
            spacing = max(1, len(first[0]) // _MARKERS_PER_CURVE)
            turns = (index * spacing // len(curves), spacing)
            labels.append(marked(result.label, result))
            lines += axes.plot(*first, linewidth=1.5, markersize=4.5, markevery=turns, zorder=3, **look)
            for other in others:
                axes.plot(*other, color=look["color"], linewidth=0.7, alpha=0.5, marker=".", markevery=[-1])
            for point in (point for seed in seeds for point in seed if point.get("chosen")):
                axes.plot(point["step"], point[loss], color=look["color"], clip_on=False, **_CHOSEN)
        axes.set(xlabel="Training step", ylabel=unit, xlim=(0, None))
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        across = max(1, min(3, _LEGEND_COLUMNS // (max(map(columns, labels)) + 6)))
        axes.legend(lines, labels, loc="upper center", bbox_to_anchor=(0.5, -0.2), ncols=across, columnspacing=1)
        figure.suptitle(title, x=0.54, y=0.94, fontweight="bold")
        svg = to_svg(figure)
    ends = (f"{result.label} from {seeds[0][0][loss]:.2f} to {seeds[0][-1][loss]:.2f}" for result, seeds in curves)
    return Plot(svg, f"{title}. {unit} against training step: {', '.join(ends)}.")
