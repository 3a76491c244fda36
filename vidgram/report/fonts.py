"""Fonts for the characters that Matplotlib's own lacks: those that install with vidgram, and then the machine's."""

import logging
import unicodedata
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.text import Text

MAIN_FAMILY = "DejaVu Sans"

_PACKAGES = ("noto_cjk_sans_otc", "fontpkg_noto_sans_thai", "fontpkg_noto_sans_devanagari")

log = logging.getLogger(__name__)


def families(text: str) -> list[str]:
    """The font families that draw `text` between them."""
    return list(dict.fromkeys([MAIN_FAMILY, *filter(None, map(_family, text))]))


def fit_fonts(figure: Figure) -> None:
    """Give each text of the figure the fonts that it needs."""
    for text in figure.findobj(Text):
        if len(needed := families(text.get_text())) > 1:
            # A browser that draws an SVG may have none of them.
            text.set_fontfamily([*needed, "sans-serif"])


def missing_fonts(figure: Figure, footnote: str) -> str:
    """A sentence to end the footnote with if no font has some of the characters. It is logged too."""
    written = footnote + "".join(text.get_text() for text in figure.findobj(Text))
    if not (missing := sorted(character for character in set(written) if _family(character) is None)):
        return ""
    example = f"U+{ord(missing[0]):04X} {unicodedata.name(missing[0], '')}".strip()
    sentence = (
        f"Boxes stand for characters that no installed font has, such as {example}. "
        "Install a font for them (on Debian, fonts-noto-core has most scripts) and draw this again."
    )
    log.warning("%s", sentence)
    return f" {sentence}"


@cache
def _family(character: str) -> str | None:
    is_blank = unicodedata.category(character) in ("Cc", "Cf", "Zs", "Zl", "Zp")
    if is_blank or ord(character) in _characters(font_manager.findfont(MAIN_FAMILY)):
        return MAIN_FAMILY
    return next((_register(path) for path in _font_files() if ord(character) in _characters(path)), None)


def _font_files() -> Iterator[str]:
    for spec in filter(None, map(find_spec, _PACKAGES)):
        yield from sorted(font_manager.findSystemFonts(list(spec.submodule_search_locations or ())))
    yield from _machines_fonts()


@cache
def _machines_fonts() -> list[str]:
    """Plain faces first. Matplotlib's own list is a cache, which lacks every font installed since it was made."""
    paths = (path for path in font_manager.findSystemFonts() if "LastResort" not in path)
    return sorted(paths, key=lambda path: ("Sans" not in Path(path).name, "Regular" not in Path(path).name, path))


@cache
def _characters(path: str) -> frozenset[int]:
    """None for a font that Matplotlib cannot draw with, such as one of bitmaps."""
    try:
        font = font_manager.get_font(path)
    except (OSError, RuntimeError):
        return frozenset()
    return frozenset(font.get_charmap() if font.scalable else ())


@cache
def _register(path: str) -> str:
    font_manager.fontManager.addfont(path)
    return font_manager.get_font(path).family_name
