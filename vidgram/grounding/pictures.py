"""Pictures of heat maps: a row for each phrase, and a column for each frame."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from vidgram.base.errors import InputError
from vidgram.base.files import atomic
from vidgram.grounding.frames import hottest
from vidgram.grounding.grounder import Grounder, Moment
from vidgram.grounding.interactions import Segment
from vidgram.report.canvas import styled, wrap
from vidgram.report.fonts import fit_fonts, missing_fonts
from vidgram.text.sentences import Sentence
from vidgram.video.catalogue import Catalogue

if TYPE_CHECKING:
    from vidgram.grammar.parser import Parser

_FRAME_INCHES, _LABEL_INCHES = 1.5, 1.9
_DIMMEST = 0.2

log = logging.getLogger(__name__)


class Row(NamedTuple):
    phrase: str
    is_whole: bool
    """Whether it is a whole narration, and not one of its constituents."""
    moments: list[Moment]
    index: int  # type: ignore[assignment]
    """Of its heat in each moment."""


def narrations_of(segments: Iterable[Segment]) -> Iterator[Sentence]:
    return (Sentence("", segment.video, segment.start - 1, segment.end, segment.words) for segment in segments)


def first_of_each_video(
    narrations: Iterable[Sentence], catalogue: Catalogue, folder: Path
) -> Iterator[tuple[Path, Sentence]]:
    """With the video's file. Taking them in order keeps a picture from being a choice of the best."""
    files = {entry.video: folder / str(entry.file) for entry in catalogue.entries if entry.duration}
    for video, own in groupby(narrations, lambda narration: narration.video):
        if video in files:
            yield files[video], next(own)


def ground(grounder: Grounder, video: Path, narration: Sentence, parser: "Parser | None", frames: int = 4) -> list[Row]:
    """The narration's row and, with a parser, one for each constituent of its tree, which is grounded on its own."""
    words = narration.words
    spans = {(0, len(words)), *(span[:2] for span in (parser.parse([words])[0].spans if parser else ()))}
    phrases = [words[start:end] for start, end in sorted(spans, key=lambda span: (span[0], -span[1]))]
    known = grounder.model.text.known
    if unknown := [word for word in words if not known([word])]:
        log.warning("The model does not know, and leaves out: %s.", ", ".join(unknown))
    if len(known(words)) > (limit := grounder.model.blueprint.model.max_words):
        log.warning("The model reads only the first %d words.", limit)
    # A constituent with no known word has no heat map of its own.
    phrases = [phrase for phrase in phrases if phrase == words or known(phrase)]
    moments = grounder(video, phrases, narration.start, narration.end, frames)
    return [Row(" ".join(phrase), not index, moments, index) for index, phrase in enumerate(phrases)]


def draw(rows: Sequence[Row], note: str, output: Path) -> None:
    """Write a PNG in which a frame is brightest where the heat is, with a ring on the hottest pixel."""
    if not rows:
        raise InputError(f"There is no narration with a usable video to show in {output}.")
    columns = max(len(row.moments) for row in rows)
    heights = [_FRAME_INCHES * row.moments[0].frame.shape[0] / row.moments[0].frame.shape[1] for row in rows]
    width = _LABEL_INCHES + _FRAME_INCHES * columns
    note = f"{note} A frame is brightest where the heat is, and a ring marks its peak."
    with styled():
        figure = Figure((width, sum(heights) + 0.2 * sum(row.is_whole for row in rows) + 0.4), layout="constrained")
        widths = [_LABEL_INCHES] + [_FRAME_INCHES] * columns
        grid = figure.subplots(len(rows), columns + 1, squeeze=False, width_ratios=widths, height_ratios=heights)
        for row, (label, *panels) in zip(rows, grid, strict=True):
            for axes in (label, *panels):
                axes.set_axis_off()
            text = wrap(row.phrase, 24, max_lines=6)
            label.text(1, 0.5, text, ha="right", va="center", size=8, weight="bold" if row.is_whole else "normal")
            for axes, moment in zip(panels, row.moments, strict=False):
                # From the coldest place up, since soft attention differs by a few percent across the frame.
                heat = moment.heat[row.index] - moment.heat[row.index].min()
                light = _DIMMEST + (1 - _DIMMEST) * heat / max(heat.max(), np.finfo(heat.dtype).tiny)
                axes.imshow(moment.frame / 255 * light[:, :, None].clip(0, 1))
                axes.plot(*hottest(heat), "o", ms=7, mfc="none", mec="#ff7f0e", mew=1.5, scalex=False, scaley=False)
                if row.is_whole:
                    axes.set_title(f"{moment.seconds:.1f} s", size=7, pad=2)
        note += missing_fonts(figure, note)
        figure.supxlabel(wrap(note, int(20 * width)), x=0.01, ha="left", size=6.5, color="0.3")
        fit_fonts(figure)
        with atomic(output) as partial:
            figure.savefig(partial, format="png", dpi=130)
