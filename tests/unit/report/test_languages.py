"""The ceiling, and tables with a column for each language."""

from random import Random

import pytest

from vidgram.base.errors import InputError
from vidgram.evaluation.baselines import baseline_trees, best_binary_tree
from vidgram.evaluation.scoring import score
from vidgram.evaluation.trees import Span, Tree
from vidgram.report.rows import merge_rows, write_row
from vidgram.report.settings import TableSettings
from vidgram.report.tables import write_table
from vidgram.report.verdict import closing_lines


def binary_trees(start, end):
    if end - start == 1:
        return [()]
    halves = ((binary_trees(start, middle), binary_trees(middle, end)) for middle in range(start + 1, end))
    return [(Span(start, end), *left, *right) for lefts, rights in halves for left in lefts for right in rights]


@pytest.mark.parametrize("seed", range(10))
def test_the_ceiling_is_the_best_of_all_binary_trees(seed):
    (full,) = baseline_trees("random", ["abcdefg"], seed)
    reference = Tree(full.words, (*Random(seed).sample(full.spans, 3), Span(2, 3)) * 2)
    every = [Tree(full.words, spans) for spans in binary_trees(0, 7)]
    best = best_binary_tree(reference)
    assert sorted(best.spans) in [sorted(tree.spans) for tree in every]
    assert score([reference], [best]).s_f1 == max(score([reference], [tree]).s_f1 for tree in every)


@pytest.fixture
def runs(tmp_path):
    rows = []

    def add(system, corpus="", seed=0, **values):
        scores = {
            name: {"label": name.upper(), "convention": "kim", "c_f1": f1, "s_f1": f1} for name, f1 in values.items()
        }
        if "xx_image" in scores:
            scores["xx_image"]["mirror_of"] = "xx"
        rows.append(tmp_path / f"{len(rows)}.csv")
        write_row(rows[-1], {"system": system, "label": system.title(), "corpus": corpus, "seed": seed}, scores)

    add("right", xx=40, yy=30)
    add("ceiling", xx=80, yy=70)
    for seed, spread in enumerate([-2, 0, 2]):
        add("auto", "x", seed, xx=60 + spread)
        add("auto", "y", seed, yy=20 + spread / 2)
        add("auto", "image", seed, xx_image=55 + spread)
    add("auto", "z", yy=50)
    merge_rows(rows, tmp_path / "runs.csv")
    return tmp_path / "runs.csv"


def table(runs, *blocks, **settings):
    paths = [runs.with_name(f"table.{suffix}") for suffix in ("csv", "md", "tex")]
    write_table([runs], TableSettings(name="t", layout="languages", metrics=["s_f1"], rows=blocks, **settings), *paths)
    return [line for line in paths[1].read_text(encoding="utf-8").splitlines() if line[:2] in ("| ", "- ")]


def test_a_system_has_one_row_and_the_ceiling_is_no_rival(runs):
    blocks = {"systems": ["right", "auto"], "corpora": ["x", "y"]}, {"systems": ["ceiling"]}
    lines = table(runs, *blocks, bold_best=True, notes=["A small one."])
    assert lines[:1] + lines[2:6] == [
        "| Method | n | XX S-F1 | YY S-F1 |",
        "| Right | 1 | 40.0 | **30.0** |",
        "| Auto | 3 | **60.0 ± 2.0** | 20.0 ± 1.0 ‡ |",
        "| Ceiling | 1 | 80.0 | 70.0 |",
        "- A small one.",
    ]
    (warning,) = [line for line in closing_lines(runs.parent) if "Warning" in line and "S-F1" in line]
    assert "Auto on y" in warning and "Right" in warning


def test_a_mirror_image_stands_below_its_original(runs):
    lines = table(runs, {"systems": ["auto"], "corpora": ["image", "x", "y"]})
    assert lines[2:4] == [
        "| Auto | 3 | 60.0 ± 2.0 | 20.0 ± 1.0 ‡ |",
        "| Auto, mirrored | 3 | 55.0 ± 2.0 | \N{EN DASH} |",
    ]


def test_two_training_sets_cannot_share_a_cell(runs):
    with pytest.raises(InputError, match="Auto on y and Auto on z are both scored on yy"):
        table(runs, {"systems": ["auto"]})
