"""A grid of text as Markdown and as LaTeX. Whatever the text holds, it comes out as text."""

import re
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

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
    }
)


class Cell(NamedTuple):
    text: str
    italic: bool = False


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


def _markdown(text: str) -> str:
    return _MARKDOWN_SPECIAL.sub(r"\\\g<0>", " ".join(text.split()))


def _latex(text: str) -> str:
    return " ".join(text.split()).translate(_LATEX).replace("--", "-{}-").replace("\N{EN DASH}", "--")


def to_markdown(grid: Grid) -> str:
    """A GitHub-flavoured table, with its caption above and its notes below."""
    lines = [[_markdown(f"{group} {heading}") for group, heading in grid.headings]]
    lines.append([":--" if index < grid.text_columns else "--:" for index in range(len(grid.headings))])
    lines += [
        [f"*{_markdown(cell.text)}*" if cell.italic else _markdown(cell.text) for cell in line]
        for block in grid.blocks
        for line in block
    ]
    parts = [f"**{caption}**"] if (caption := _markdown(grid.caption)) else []
    parts.append("\n".join(f"| {' | '.join(line)} |" for line in lines))
    parts.append("\n".join(f"- {_markdown(note)}" for note in grid.notes))
    return "\n\n".join(parts) + "\n"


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
        for line in block:
            cells = (rf"\textit{{{_latex(text)}}}" if italic else _latex(text) for text, italic in line)
            body.append(" & ".join(cells) + r" \\")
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
