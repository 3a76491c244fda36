"""Our results beside every published number, and a verdict on each of the paper's claims."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from vidgram.base.errors import InputError
from vidgram.base.files import atomic
from vidgram.report.claims import CLAIMS, MIN_SEEDS, Claim, Finding, Key, Side, examine, lacking, spread, verdict
from vidgram.report.markup import MISSING, Cell, escape_markdown, markdown_list, markdown_table
from vidgram.report.metrics import METRIC_LABELS
from vidgram.report.provenance import describe_benchmark, notes
from vidgram.report.published import BENCHMARKS, CITATION, published_results
from vidgram.report.results import HOURS, Column, Result, summarise
from vidgram.report.rows import read_rows
from vidgram.report.spreadsheet import write_csv

VERSION = 1

_SPREAD = (
    "The spread is the square root of the sum of both sides' variances over seeds: how far one run of each "
    "typically lies from the other. A difference is within the spread if it is no larger. The paper's ± is read "
    "as a standard deviation, and a side with one run adds nothing. Hours depend on the hardware, and are not judged."
)
_VERDICTS = (
    "A claim is a set of inequalities, judged on means as the paper does; this is no test of significance. It does "
    f"not hold if one of them fails, and holds if all pass. An inequality needs {MIN_SEEDS} seeds of each result in it."
)
_WITHIN = {True: "yes", False: "no", None: ""}

_Results = Mapping[Key, Result]


class _Number:
    """One published number, and our estimate of it if we have one."""

    def __init__(self, column: Column, theirs: Result, ours: Result | None) -> None:
        self.column, self.theirs, self.ours = column, theirs, ours
        self.published = theirs.estimates[column]
        self.estimate = ours.estimates.get(column) if ours else None
        self.difference = self.estimate.mean - self.published.mean if self.estimate else None
        self.spread = spread(self.estimate, self.published) if self.estimate and column != HOURS else None
        self.within = _within(self.difference, self.spread)


def write_comparison(
    rows: Iterable[Path], numbers_csv: Path, claims_csv: Path, markdown: Path, corpus: str = "howto100m"
) -> None:
    """Compare files of runs (see `rows.py`) with the paper. Our `corpus` takes the place of HowTo100M.

    `numbers_csv` has a line for each published number, and `claims_csv` one for each inequality of each claim.
    """
    theirs = {Key(result.system, result.corpus, result.scale): result for result in published_results()}
    measured = summarise(read_rows(rows))
    ours = _join(measured, theirs, corpus)
    numbers = [_Number(column, result, ours.get(key)) for key, result in theirs.items() for column in result.estimates]
    origin = _origin(list(ours.values()), len(measured) - len(ours), corpus)

    number_records = [_number_record(number) for number in numbers]
    claim_records = [record for claim in CLAIMS for record in _claim_records(claim, ours, theirs, " ".join(origin))]
    parts = [f"# Comparison with {CITATION}", "## What made our side", markdown_list(origin)]
    parts += [*_claims_section(ours, theirs), *_numbers_section(numbers)]
    with atomic(numbers_csv) as numbers_file, atomic(claims_csv) as claims_file, atomic(markdown) as markdown_file:
        write_csv(numbers_file, list(number_records[0]), number_records)
        write_csv(claims_file, list(claim_records[0]), claim_records)
        markdown_file.write_text("\n\n".join(parts) + "\n", encoding="utf-8")


def _join(measured: Sequence[Result], theirs: _Results, corpus: str) -> dict[Key, Result]:
    """Those of our results that share a number with the paper, under the paper's names."""
    names = {"": "", **{name: name for name in BENCHMARKS}, corpus: "howto100m"}
    ours: dict[Key, Result] = {}
    for result in measured:
        key = Key(result.system, names.get(result.corpus, "?"), result.scale)
        if key not in theirs or result.estimates.keys().isdisjoint(theirs[key].estimates):
            continue
        if ours.setdefault(key, result) is not result:
            raise InputError(
                f"The runs of {result.system} on {result.training_set} have several recipes or decoders, and only "
                "one can stand beside the paper. Compare each on its own."
            )
    return ours


def _origin(ours: Sequence[Result], left_out: int, corpus: str) -> list[str]:
    present = [name for name in BENCHMARKS if any(name in result.benchmarks for result in ours)]
    benchmarks = [describe_benchmark(name, ours, "comparison") for name in present]
    origin = notes(ours, benchmarks, hours=any(HOURS in result.estimates for result in ours))
    if not ours:
        origin.append("No run has a system, training set and benchmark that the paper has too.")
    if corpus != "howto100m":
        origin.append(f"The corpus {corpus} takes the place of HowTo100M, so this is no replication.")
    if left_out:
        origin.append(f"Results left out because the paper has no counterpart: {left_out}.")
    return origin


def _within(difference: float | None, limit: float | None) -> str:
    return _WITHIN[None if difference is None or limit is None else round(abs(difference) - limit, 6) <= 0]


def _rounded(value: float | None) -> float | None:
    return None if value is None else round(value, 4) + 0.0  # The sum turns -0.0 into 0.0.


def _number_record(number: _Number) -> dict[str, object]:
    estimate, ours = number.estimate, number.estimate and number.ours
    benchmark = ours.benchmarks.get(number.column[0]) if ours else None
    return {
        "version": VERSION,
        **{name: getattr(number.theirs, name) for name in ("system", "label", "corpus", "scale")},
        "benchmark": number.column[0],
        "metric": number.column[1],
        "published": number.published.mean,
        "published_sd": number.published.sd,
        "ours": estimate and _rounded(estimate.mean),
        "our_sd": estimate and _rounded(estimate.sd),
        "n": len(estimate.by_seed) if estimate else 0,
        "difference": _rounded(number.difference),
        "spread": _rounded(number.spread),
        "within_spread": number.within,
        "spread_kind": None if number.spread is None else "sqrt(our_sd^2 + published_sd^2)",
        **{
            f"our_{name}": ours and getattr(ours, name)
            for name in ("corpus", "sentences", "data", "encoders", "recipe", "decoder", "hardware", "chosen_on")
        },
        **{f"our_{name}": benchmark and getattr(benchmark, name) for name in ("references", "convention")},
    }


def _name(result: Result) -> str:
    return f"{result.label}, {result.training_set}"


def _figures(finding: Finding | None) -> str:
    def text(side: Side) -> str:
        return f"{_name(side.result)}: {side.estimate.text()}"

    return f"{text(finding.higher)} against {text(finding.lower)}" if finding else ""


def _is_close(finding: Finding | None) -> str:
    return _within(finding.margin, spread(finding.higher.estimate, finding.lower.estimate)) if finding else ""


def _claim_records(claim: Claim, ours: _Results, theirs: _Results, origin: str) -> Iterator[dict[str, object]]:
    for inequality in claim.inequalities:
        record: dict[str, object] = {"version": VERSION, "section": claim.section, "claim": claim.name}
        record |= {"statement": claim.statement, "measure": inequality.measure}
        for side, results in ("our", ours), ("published", theirs):
            finding = examine(inequality, results)
            record |= {
                f"{side}_verdict": verdict(claim, results),
                f"{side}_margin": finding and _rounded(finding.margin),
                f"{side}_within_spread": _is_close(finding),
                f"{side}_figures": _figures(finding),
            }
        yield record | {"lacking": "; ".join("/".join(key) for key in lacking(inequality, ours)), "origin": origin}


def _table(headings: Sequence[str], text_columns: int, lines: Iterable[Iterable[str]]) -> str:
    return markdown_table(headings, text_columns, ([Cell(text or MISSING) for text in line] for line in lines))


def _margin(finding: Finding | None) -> str:
    return f"{finding.margin:+.1f}{' †' if _is_close(finding) == 'yes' else ''}" if finding else ""


def _claims_section(ours: _Results, theirs: _Results) -> Iterator[str]:
    yield from ("## Claims", _VERDICTS)
    yield _table(
        ["Section", "Claim", "On our runs", "On the paper's numbers"],
        4,
        ([claim.section, claim.statement, verdict(claim, ours), verdict(claim, theirs)] for claim in CLAIMS),
    )
    yield "Below, a margin must be positive for the claim to hold. † marks one that lies within the spread over seeds."
    for claim in CLAIMS:
        yield f"### {claim.section} {claim.name}: {verdict(claim, ours)}"
        yield escape_markdown(claim.statement)
        lines = []
        for inequality in claim.inequalities:
            findings = examine(inequality, ours), examine(inequality, theirs)
            lines.append([inequality.measure, *map(_figures, findings), *map(_margin, findings)])
        yield _table(["Measure", "Ours", "Published", "Our margin", "Published margin"], 3, lines)
        if keys := {key for inequality in claim.inequalities for key in lacking(inequality, ours)}:
            yield escape_markdown(f"Too few runs of: {'; '.join(_name(theirs[key]) for key in theirs if key in keys)}.")


def _numbers_section(numbers: Sequence[_Number]) -> Iterator[str]:
    counts = Counter(number.within for number in numbers if number.estimate)
    yield from ("## Numbers", _SPREAD)
    yield (
        f"We have {counts.total()} of the paper's {len(numbers)} numbers: {counts['yes']} within the spread, "
        f"{counts['no']} outside it, and {counts['']} not judged. A difference is ours minus the paper's. "
        "The CSV file also lists the numbers that we lack."
    )
    headings = ["Method", "Training set", "Measure", "n", "Ours", "Published", "Difference", "Spread", "Within"]
    for benchmark, title in (BENCHMARKS | {"": "Training time"}).items():
        lines = [line for number in numbers if number.column[0] == benchmark and (line := _number_line(number))]
        if lines:
            yield from (f"### {title}", _table(headings, 3, lines))


def _number_line(number: _Number) -> list[str]:
    if not (number.ours and number.estimate):
        return []
    form = f".{number.estimate.decimals(number.column)}f"
    return [
        number.ours.label,
        number.ours.training_set,
        METRIC_LABELS[number.column[1]],
        str(len(number.estimate.by_seed)),
        number.estimate.text(form),
        number.published.text("g" if number.column == HOURS else ".1f"),
        f"{number.difference:+z{form}}",
        "" if number.spread is None else f"{number.spread:.1f}",
        number.within,
    ]
