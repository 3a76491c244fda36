"""The table of differences as a figure: a line for each pair of systems, and on it a mark for each benchmark."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

from matplotlib.figure import Figure

from vidgram.report.canvas import MARKERS, PAGE_INCHES, PALETTE, save, styled, wrap


class Difference(NamedTuple):
    """In points of S-F1."""

    mean: float
    low: float | None
    high: float | None


class Line(NamedTuple):
    system: str
    less: str
    gaps: Mapping[str, Difference]
    """By the benchmark's label."""


def draw_differences(lines: Sequence[Line], footnote: str, png: Path, pdf: Path) -> None:
    labels = dict.fromkeys(label for line in lines for label in line.gaps)
    with styled():
        figure = Figure((PAGE_INCHES, 0.9 + 0.4 * len(lines)), layout="constrained")
        axes, marks = figure.subplots(), {}
        styles = dict(zip(labels, zip(cycle(PALETTE), cycle(MARKERS)), strict=False))
        for place, line in enumerate(lines):
            for rank, (label, gap) in enumerate(line.gaps.items()):
                y, (colour, marker) = place + 0.6 * ((rank + 0.5) / len(line.gaps) - 0.5), styles[label]
                if gap.low is not None and gap.high is not None:
                    axes.plot([gap.low, gap.high], [y, y], color=colour)
                (marks[label],) = axes.plot(gap.mean, y, marker, color=colour, markersize=4)
        names = [f"{wrap(line.system, 70, 1)}\nless {wrap(line.less, 70, 1)}" for line in lines]
        axes.set_yticks(range(len(lines)), names, fontsize=7.5)
        axes.set(ylim=(len(lines) - 0.5, -0.5), xlabel="Difference in S-F1, with its 95% interval")
        axes.axvline(0, color="0.3", linewidth=0.8)
        figure.legend(marks.values(), marks.keys(), loc="outside upper right", ncols=min(4, len(marks)))
        # The footnote goes below the figure as it is once laid out.
        figure.draw_without_rendering()
        save(figure, footnote, png, pdf, 200)
