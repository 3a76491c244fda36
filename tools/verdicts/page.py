"""The verdicts as Markdown, between two marks in each of the files that show them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from tools.verdicts.evidence import NOT_TRIED, Trial, judge, measure
from tools.verdicts.trials import GRAMMAR_TRIALS, GROUNDING_TRIALS
from vidgram.base.errors import InputError
from vidgram.report.claims import CLAIMS, FAILS, HOLDS, UNDECIDED, Key, verdict
from vidgram.report.interval_figure import Difference
from vidgram.report.results import summarise
from vidgram.report.rows import read_rows

START, END = "<!-- Written by `python -m tools.verdicts` from results/. -->", "<!-- End of the verdicts. -->"
_PAPERS = {
    "Zhang et al. (2022), in points of S-F1 unless a metric is named": GRAMMAR_TRIALS,
    "Tan et al. (2021), in points of accuracy": GROUNDING_TRIALS,
}


def current_pages(root: Path) -> dict[Path, str]:
    """What each file of the checkout `root` should hold, given its results."""
    results = root / "results"
    blocks = {root / "docs/paper.md": tables(results), root / "README.md": summary(results)}
    pages = {}
    for path, block in blocks.items():
        before, _, rest = path.read_text(encoding="utf-8").partition(START)
        _, end, after = rest.partition(END)
        if not end:
            raise InputError(f"{path} must have the line {START} and, below it, {END}")
        pages[path] = "\n\n".join([before + START, block, END + after])
    return pages


def tables(results: Path) -> str:
    """A table of each paper's trials, and one of the claims that only the paper's own study can decide."""
    parts = []
    for title, trials in _PAPERS.items():
        rows = [_row(trial, results) for trial in trials]
        parts += [f"### {title}", _table(["claim", "verdict", "tried on", "difference (95% interval)", "target"], rows)]
    rows = [
        [claim.statement, claim.section, _stressed(outcome)]
        for claim, outcome in zip(CLAIMS, _on_the_papers_data(results), strict=True)
    ]
    return "\n\n".join(
        [
            *parts,
            "### Zhang et al. (2022), on the paper's own data",
            "These need HowTo100M's videos or the benchmarks' features. `vidgram run comparison --configfile paper` "
            "judges them [on means](report.md#comparison-with-the-paper), as the paper does.",
            _table(["claim", "section", "verdict"], rows),
        ]
    )


def summary(results: Path) -> str:
    """Three lines: the trials that hold, those that do not, and how many claims are left."""
    trials = [trial for group in _PAPERS.values() for trial in group]
    outcomes = [(trial, *judge(measure(trial, results))) for trial in trials]
    own = _on_the_papers_data(results)
    lines = []
    for wanted in HOLDS, FAILS:
        items = [
            f"{trial.claim} ({', '.join(filter(None, [trial.data, reason]))})"
            for trial, outcome, reason in outcomes
            if outcome == wanted
        ]
        if wanted in own:
            items.append(f"{own.count(wanted)} of the claims on the paper's own data")
        lines.append(f"- **{wanted.capitalize()}:** {'; '.join(items) or 'none'}.")
    untried = sum(outcome == NOT_TRIED for _, outcome, _ in outcomes)
    lines.append(
        f"- **{NOT_TRIED.capitalize()}:** {own.count(NOT_TRIED)} claims that need HowTo100M's videos or the "
        f"benchmarks' features, and {untried} others."
    )
    return "\n".join(lines)


def _on_the_papers_data(results: Path) -> list[str]:
    """The verdict on each of `CLAIMS`, from the runs of the study `paper`."""
    runs = results / "paper/runs.csv"
    measured = summarise(read_rows([runs])) if runs.exists() else []
    by_key = {Key(result.system, result.corpus, result.scale): result for result in measured}
    return [verdict(claim, by_key).replace(UNDECIDED, NOT_TRIED) for claim in CLAIMS]


def _row(trial: Trial, results: Path) -> list[str]:
    differences = measure(trial, results)
    outcome, reason = judge(differences)
    table = f"`{trial.table}`"
    if differences:
        table = f"[{table}]({trial.file(Path('../results'), 'md').as_posix()})"
    return [
        f"{trial.claim[0].upper()}{trial.claim[1:]} ({trial.source})",
        ": ".join(filter(None, [_stressed(outcome), reason])),
        trial.data,
        "<br>".join(_figures(differences)),
        f"{table} of `{' '.join(trial.configs)}`",
    ]


def _figures(differences: Mapping[str, Mapping[str, Difference]]) -> Iterator[str]:
    for label, gaps in differences.items():
        texts = []
        for name, gap in gaps.items():
            interval = "" if gap.low is None else f" ({gap.low:+.1f} to {gap.high:+.1f})"
            texts.append(f"{name} {gap.mean:+.1f}{interval}")
        yield f"{label}: {', '.join(texts)}"


def _stressed(outcome: str) -> str:
    return outcome if outcome == NOT_TRIED else f"**{outcome}**"


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A table whose cells are Markdown already."""
    return "\n".join(f"| {' | '.join(row)} |" for row in [headings, ["---"] * len(headings), *rows])
