"""Figures in any script."""

import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image

from tests.unit.page.invented import heat_map
from vidgram.report import fonts
from vidgram.report.canvas import save, styled
from vidgram.report.settings import TreeFigureSettings
from vidgram.report.trees import draw_trees

WORDS = ["洋葱", "たまねぎ", "양파", "البصل", "בצל", "หัวหอม", "प्याज़", "$x^$"]


@pytest.fixture(autouse=True)
def _bare_machine(monkeypatch):
    monkeypatch.setattr(fonts, "_machines_fonts", list)


def trees(folder, words):
    (path := folder / "gold.trees").write_text(f"(S (NP {' '.join(f'(X {word})' for word in words)}) (X {words[0]}2))")
    settings = TreeFigureSettings(name="t", benchmark="b", panels=[{"system": "right"}], dpi=50)
    draw_trees(path, [("标题", path)], settings, "注释", folder / "t.png", folder / "t.pdf")


# Matplotlib warns of each box that it draws.
@pytest.mark.filterwarnings("error:Glyph .* missing from font")
def test_trees_and_heat_maps_have_every_glyph_with_no_font_on_the_machine(tmp_path, caplog):
    trees(tmp_path, WORDS)
    first, second = (np.asarray(Image.open(heat_map(tmp_path / "h.png", [*WORDS, word]))) for word in "洋葱")
    assert (first != second).any() and "no installed font" not in caplog.text


def test_a_right_to_left_tree_starts_at_the_right(tmp_path, drawn):
    trees(tmp_path, words := ["הטבח", "חותך", "בצל"])
    places = {text.get_text(): text.get_position()[0] for text in drawn[-1].axes[0].texts}
    assert places[words[0]] > places[words[1]] > places[words[2]]


@pytest.mark.filterwarnings("ignore:Glyph .* missing from font")
def test_a_character_that_no_font_has_is_named_in_the_figure_and_the_log(tmp_path, caplog):
    with styled():
        figure = Figure((3, 1))
        figure.suptitle("\N{LINEAR B SYLLABLE B008 A}")
        save(figure, "A note.", tmp_path / "f.png", tmp_path / "f.pdf", 50)
    assert "U+10000" in figure.texts[-1].get_text() and "U+10000 LINEAR B" in caplog.text
