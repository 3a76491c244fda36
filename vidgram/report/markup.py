"""A grid of text as Markdown and as LaTeX. Whatever the text holds, it comes out as text."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, groupby
from typing import NamedTuple

MISSING = "\N{EN DASH}"

_MARKDOWN_SPECIAL = re.compile(r"[\\`*_\[\]<>|~&$#]")
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    # After a line break, LaTeX would take these as its options.
    | {character: f"{{{character}}}" for character in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
        "†": r"\dag{}",
        "‡": r"\ddag{}",
        "§": r"\S{}",
    }
)


class Cell(NamedTuple):
    text: str
    italic: bool = False
    bold: bool = False


@dataclass(frozen=True)
class Grid:
    name: str
    caption: str
    headings: list[tuple[str, str]]
    """For each column, the heading of its group ("" for none) and its own."""
    text_columns: int
    """The number of columns, from the left, that are aligned left."""
    blocks: list[list[list[Cell]]]
    notes: list[str]


def escape_markdown(text: str) -> str:
    return _MARKDOWN_SPECIAL.sub(r"\\\g<0>", " ".join(text.split()))


def _latex(text: str) -> str:
    return " ".join(text.split()).translate(_LATEX).replace("--", "-{}-").replace("\N{EN DASH}", "--")


def markdown_table(headings: Sequence[str], text_columns: int, lines: Iterable[Iterable[Cell]]) -> str:
    """A GitHub-flavoured table whose first `text_columns` are aligned left."""

    def marked(cell: Cell) -> str:
        stars = "*" * (cell.italic + 2 * cell.bold)
        return f"{stars}{escape_markdown(cell.text)}{stars}"

    alignments = [":--" if index < text_columns else "--:" for index in range(len(headings))]
    rows = [map(escape_markdown, headings), alignments, *(map(marked, line) for line in lines)]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def markdown_list(items: Iterable[str]) -> str:
    return "\n".join(f"- {escape_markdown(item)}" for item in items)


def to_markdown(grid: Grid) -> str:
    """The table, with its caption above and its notes below."""
    parts = [f"**{caption}**"] if (caption := escape_markdown(grid.caption)) else []
    headings = [f"{group} {heading}" for group, heading in grid.headings]
    parts.append(markdown_table(headings, grid.text_columns, chain.from_iterable(grid.blocks)))
    parts.append(markdown_list(grid.notes))
    return "\n\n".join(parts) + "\n"


def _latex_cell(cell: Cell) -> str:
    text = rf"\textbf{{{_latex(cell.text)}}}" if cell.bold else _latex(cell.text)
    return rf"\textit{{{text}}}" if cell.italic else text


def to_latex(grid: Grid) -> str:
    """A `table*` that shrinks to the width of the page if it must."""
    groups, rules, first = [], [], 1
    for group, members in groupby(group for group, _ in grid.headings):
        width = len(list(members))
        groups.append(rf"\multicolumn{{{width}}}{{c}}{{{_latex(group)}}}")
        if group:
            rules.append(rf"\cmidrule(lr){{{first}-{first + width - 1}}}")
        first += width

    body = [" & ".join(groups) + r" \\", " ".join(rules)] if rules else []
    body.append(" & ".join(_latex(heading) for _, heading in grid.headings) + r" \\")
    for block in grid.blocks:
        body.append(r"\midrule")
        body += [" & ".join(map(_latex_cell, line)) + r" \\" for line in block]
    alignment = ("l" * grid.text_columns).ljust(len(grid.headings), "r")
    lines = [
        r"% Needs \usepackage{booktabs, graphicx}.",
        r"\begin{table*}",
        r"\centering\small",
        rf"\caption{{{_latex(grid.caption)}}}\label{{tab:{grid.name}}}\smallskip",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{alignment}}}",
        r"\toprule",
        *body,
        r"\bottomrule",
        r"\end{tabular}}",
        rf"\par\smallskip\parbox{{\linewidth}}{{\footnotesize {_latex(' '.join(grid.notes))}}}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"
