"""What all figures share: their style, their footnote and their files."""

import io
import textwrap
import warnings
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import matplotlib
import matplotlib.style
import seaborn as sns
from matplotlib.figure import Figure
from matplotlib.text import Text

from vidgram.base.files import atomic
from vidgram.report.fonts import MAIN_FAMILY, families, fit_fonts, missing_fonts
from vidgram.report.writing import columns

PAGE_INCHES = 7.0
"""The width of a figure that spans both columns of a paper."""
PALETTE = [sns.color_palette("colorblind").as_hex()[index] for index in (0, 2, 3, 4, 1, 9, 5, 6, 8)]
"""The most distinct colours come first, and grey is left to the baselines."""
MARKERS = "osD^vP<>X"

_STYLE: dict[str, Any] = {
    # A browser that draws an SVG may lack the first.
    "font.family": [MAIN_FAMILY, "sans-serif"],
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "grid.color": "0.92",
    "legend.fontsize": 8,
    "legend.frameon": False,
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "vidgram",
    # A dollar sign in a label is a dollar sign.
    "text.parse_math": False,
}
_NOTE_POINTS = 6.5
_NOTE_CHARACTERS_PER_INCH = 21


def styled() -> AbstractContextManager[None]:
    """The context in which to make and save a figure. The user's own Matplotlib settings play no part."""
    return matplotlib.style.context(["default", sns.axes_style("ticks"), _STYLE])


def wrap(text: str, width: int, max_lines: int | None = None) -> str:
    """In lines about as wide as `width` Latin letters."""
    characters = width * len(text) // max(columns(text), 1)
    return textwrap.fill(text, max(characters, 8), max_lines=max_lines, break_on_hyphens=False)


def save(figure: Figure, footnote: str, png: Path, pdf: Path, dpi: int) -> None:
    """Put `footnote` below everything else, and write both files. Equal figures give equal bytes."""
    footnote += missing_fonts(figure, footnote)
    fit_fonts(figure)
    box = figure.get_tightbbox()
    assert box is not None
    figure.text(
        box.x0 / figure.get_figwidth(),
        (box.y0 - 0.08) / figure.get_figheight(),
        wrap(footnote, int(box.width * _NOTE_CHARACTERS_PER_INCH)),
        verticalalignment="top",
        fontsize=_NOTE_POINTS,
        color="0.3",
    )
    fit_fonts(figure)
    # Type 42 holds TrueType outlines alone, which other fonts need not have.
    has_others = any(families(text.get_text())[1:] for text in figure.findobj(Text))
    embedding = matplotlib.rc_context({"pdf.fonttype": 3} if has_others else {})
    with embedding, atomic(png) as png_file, atomic(pdf) as pdf_file:
        figure.savefig(png_file, format="png", dpi=dpi, bbox_inches="tight")
        figure.savefig(pdf_file, format="pdf", metadata={"CreationDate": None}, bbox_inches="tight")


def to_svg(figure: Figure) -> bytes:
    """The figure with its text left as text, for a browser to draw in any script. Equal figures give equal bytes."""
    fit_fonts(figure)
    file = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure.savefig(file, format="svg", metadata={"Date": None}, bbox_inches="tight")
    return file.getvalue()
