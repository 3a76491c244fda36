"""The trees of one sentence beside its reference tree, as in figure 5."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import accumulate, islice
from pathlib import Path
from statistics import fmean
from string import ascii_lowercase
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.textpath import text_to_path

from vidgram.base.errors import InputError
from vidgram.evaluation.treebank import category
from vidgram.evaluation.trees import BLANK, Tree, escape, read_trees
from vidgram.report.canvas import PAGE_INCHES, save, styled
from vidgram.report.faults import marked
from vidgram.report.fonts import families
from vidgram.report.provenance import describe_benchmark, notes
from vidgram.report.results import summarise
from vidgram.report.rows import read_rows
from vidgram.report.settings import TreeFigureSettings
from vidgram.report.writing import is_right_to_left

_PREFERRED_WORDS = 10
_POINTS = 7.5
# Lengths on the page, in inches.
_WORD_GAP, _LEVEL, _ABOVE, _BELOW, _GUTTER = 0.07, 0.15, 0.42, 0.26, 0.25
_AGREES: dict[str, Any] = {"color": "0.2", "linewidth": 0.9}
_DIFFERS: dict[str, Any] = {"color": "#d7191c", "linewidth": 1.3, "linestyle": (0, (2.5, 1.2)), "zorder": 2.5}
_CROSS: dict[str, Any] = {"marker": "X", "markersize": 6.5, "markeredgecolor": "white", "markeredgewidth": 0.5}

_Phrase = tuple[int, int]


@dataclass(frozen=True)
class Node:
    """A word or a phrase: its place across the page, and its height in levels."""

    phrase: _Phrase
    x: float
    level: int = 0
    children: tuple["Node", ...] = ()


def describe_panels(rows: Iterable[Path], settings: TreeFigureSettings) -> tuple[list[str], str]:
    """The panels' titles and the note for `draw_trees`, from the summary row of each panel's one run."""
    runs = read_rows(rows)
    chosen = []
    for panel in settings.panels:
        shown = [run for run in runs if panel.selects(run.system, run.corpus, run.scale)]
        if len(shown) != 1:
            name = " ".join([panel.system, *([panel.corpus, panel.scale] if panel.corpus else [])])
            raise InputError(f"{settings.name}: the panel of {name} needs one run, and has {len(shown)}.")
        chosen += shown
    by_experiment = {result.runs[0].experiment: result for result in summarise(run for run in runs if run in chosen)}
    results = [by_experiment[run.experiment] for run in chosen]
    titles = [", ".join(filter(None, [marked(result.label, result), result.training_set])) for result in results]
    benchmark = describe_benchmark(settings.benchmark, results, settings.name)
    return titles, " ".join(notes(results, [benchmark], brief=True))


def draw_trees(
    references: Path,
    predictions: Sequence[tuple[str, Path]],
    settings: TreeFigureSettings,
    note: str,
    png: Path,
    pdf: Path,
) -> None:
    """Draw the reference tree, then a panel for each title and file of trees parallel to `references`.

    The files must be those of each system's first seed, as the figure says they are. `note` ends the footnote.
    """
    index, reference = _choose(references, settings)
    expected = phrases(reference)
    panels = [("Reference", reference)]
    panels += [(title, _parallel_tree(path, index, reference)) for title, path in predictions]

    with styled():
        widths = [_inches(word) + _WORD_GAP for word in reference.words]
        places = [end - width / 2 for end, width in zip(accumulate(widths), widths, strict=True)]
        if is_right_to_left(reference.words):
            places = [sum(widths) - place for place in places]
        layouts = [lay_out(tree, places) for _, tree in panels]
        titles = [f"({letter}) {title}" for letter, (title, _) in zip(ascii_lowercase, panels, strict=False)]
        width = max(sum(widths), *(1.3 * _inches(title) for title in titles), 2.2)
        figure, all_axes = _grid(width, [nodes[-1].level for nodes in layouts])
        for axes, title, (_, tree), nodes in zip(all_axes, titles, panels, layouts, strict=True):
            found = f"has {len(expected & phrases(tree))} of the reference's {len(expected)} phrases"
            _draw_heading(axes, title, "" if tree is reference else found)
            _draw_tree(axes, nodes, tree, expected, labelled=tree is reference)
        lines = [Line2D([], [], **_AGREES), Line2D([], [], **_DIFFERS, **_CROSS)]
        names = ["Phrase of the reference", "Phrase that the reference lacks"]
        figure.legend(lines, names, loc="upper center", bbox_to_anchor=(0.5, 0), ncols=2, handlelength=3, borderpad=0)
        how = "" if settings.sentence else ", chosen by its length without regard to the predictions"
        footnote = (
            f"Sentence {index + 1:,} of the benchmark{how}. Each model is shown with its first seed, not its best."
        )
        save(figure, f"{footnote} {note}", png, pdf, settings.dpi)


def phrases(tree: Tree) -> set[_Phrase]:
    """The spans that scoring counts."""
    return {span[:2] for span in tree.spans if 1 < span.end - span.start < len(tree.words)}


def phrase_labels(tree: Tree) -> dict[_Phrase, str]:
    """The category of each span that has one. A unary chain has its outermost."""
    return {span[:2]: category(span.label) for span in tree.spans[::-1] if span.label not in ("", BLANK)}


def _choose(references: Path, settings: TreeFigureSettings) -> tuple[int, Tree]:
    """The sentence's place in the file, from 0, and its tree."""

    def plain(text: str) -> str:
        return " ".join(re.findall(r"\w+", text.casefold()))

    trees = ((index, tree) for index, tree in enumerate(read_trees(references)) if tree.words)
    if not settings.sentence:
        chosen = min(
            trees, key=lambda item: (not phrases(item[1]), abs(len(item[1].words) - _PREFERRED_WORDS)), default=None
        )
        if chosen is None:
            raise InputError(f"{settings.name}: {references} holds no sentence.")
        return chosen
    wanted, others = plain(settings.sentence), set()
    for index, tree in trees:
        if (text := plain(" ".join(tree.words))) == wanted:
            return index, tree
        others.add(text)
    hint = "".join(f" The closest is {text!r}." for text in get_close_matches(wanted, others, 1, 0.8))
    raise InputError(
        f"{settings.name}: {settings.benchmark} has no sentence {settings.sentence!r}.{hint} "
        f"Give one from {references}, or set `sentence: null` to have one chosen."
    )


def _parallel_tree(path: Path, index: int, reference: Tree) -> Tree:
    tree = next(islice(read_trees(path), index, None), None)
    if tree is not None and not tree.words:
        return Tree(reference.words, ())  # The parser failed, and so found no phrase.
    if tree is None or list(map(escape, tree.words)) != list(map(escape, reference.words)):
        raise InputError(
            f"{path} is not parallel to the references: its tree {index + 1} should be over "
            f"{' '.join(reference.words)!r}. Parse the benchmark again."
        )
    return tree


def _inches(text: str) -> float:
    font = FontProperties(family=families(text), size=_POINTS)
    return text_to_path.get_text_width_height_descent(text, font, ismath=False)[0] / 72


def lay_out(tree: Tree, places: Sequence[float]) -> list[Node]:
    """The words, then the phrases from the smallest to the root, each a level above its highest child."""
    nodes = [Node((index, index + 1), x) for index, x in enumerate(places)]
    tops = list(nodes)
    for start, end in [*sorted(phrases(tree), key=lambda phrase: (phrase[1] - phrase[0], phrase)), (0, len(places))]:
        children = tuple(dict.fromkeys(tops[start:end]))
        x = fmean([children[0].x, children[-1].x])
        nodes.append(Node((start, end), x, 1 + max(child.level for child in children), children))
        tops[start:end] = [nodes[-1]] * (end - start)
    return nodes


def _grid(width: float, levels: Sequence[int]) -> tuple[Figure, list[Axes]]:
    """Axes in inches across and levels up, two to a row if a page has nearly room. Each row fits its tallest tree."""
    columns = 2 if 2 * width + _GUTTER <= 1.15 * PAGE_INCHES else 1
    tallest = [max(levels[first : first + columns]) for first in range(0, len(levels), columns)]
    heights = [_BELOW + level * _LEVEL + _ABOVE for level in tallest]
    figure = Figure(figsize=(columns * (width + _GUTTER) - _GUTTER, sum(heights)))
    spacing = {"left": 0, "right": 1, "bottom": 0, "top": 1, "hspace": 0, "wspace": _GUTTER / width}
    grid = figure.add_gridspec(len(heights), columns, height_ratios=heights, **spacing)  # type: ignore[arg-type]
    all_axes = [figure.add_subplot(grid[index]) for index in range(len(levels))]
    for index, axes in enumerate(all_axes):
        axes.set(xlim=(0, width), ylim=(-_BELOW / _LEVEL, tallest[index // columns] + _ABOVE / _LEVEL))
        axes.set_axis_off()
    return figure, all_axes


def _draw_heading(axes: Axes, title: str, subtitle: str) -> None:
    place: dict[str, Any] = {"xy": (0, 1), "xycoords": "axes fraction", "textcoords": "offset points"}
    axes.annotate(title, xytext=(0, -12), fontsize=_POINTS + 0.5, fontweight="bold", **place)
    axes.annotate(subtitle, xytext=(0, -22), fontsize=_POINTS - 0.5, color="0.35", **place)


def _draw_tree(axes: Axes, nodes: Sequence[Node], tree: Tree, expected: set[_Phrase], labelled: bool) -> None:
    """Each phrase is a bar with a leg down to each child, so that no two lines can cross."""
    for word, node in zip(tree.words, nodes, strict=False):
        axes.text(node.x, -0.8, word, fontsize=_POINTS, ha="center", va="baseline")
    labels = phrase_labels(tree) if labelled else {}
    for node in reversed(nodes[len(tree.words) :]):
        look, mark = (_AGREES, {}) if node is nodes[-1] or node.phrase in expected else (_DIFFERS, _CROSS)
        first, last = node.children[0], node.children[-1]
        xs, ys = [first.x, first.x, node.x, last.x, last.x], [first.level, *[node.level] * 3, last.level]
        axes.plot(xs, ys, markevery=[2], gid=str(node.phrase), **look, **mark)
        for child in node.children[1:-1]:
            axes.plot([child.x] * 2, [child.level, node.level], **look)
        if label := labels.get(node.phrase):
            box = {"facecolor": "white", "edgecolor": "none", "pad": 0.8}
            axes.text(node.x, node.level, label, fontsize=_POINTS - 1.5, ha="center", va="center", bbox=box)
