"""The page itself: one HTML file that holds its style, script, pictures and data."""

import base64
import re
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any

import jinja2

import vidgram
from vidgram.files import atomic, read_record
from vidgram.page import clips
from vidgram.page.grammars import Grammar, GrammarFiles, tree_sets
from vidgram.page.plots import learning_plots, scale_plots
from vidgram.report.provenance import describe_benchmark, notes
from vidgram.report.results import HOURS, Estimate, Result
from vidgram.report.rows import Run, read_rows
from vidgram.report.selection import select
from vidgram.report.settings import TableSettings
from vidgram.report.spreadsheet import read_csv

_COUNT = re.compile(" kept$| dropped: ")
_FITS = {"nats_per_word": "Training", "held_out_nats_per_word": "Held out"}


@dataclass(frozen=True)
class CorpusFiles:
    label: str
    description: str
    language: str
    counts: Path
    """What `summarise_corpus` wrote."""
    clips: Path
    """What `sample_clips` wrote."""


def write_page(
    output: Path,
    study: str,
    *,
    runs: Path | None = None,
    corpora: Mapping[str, CorpusFiles] | None = None,
    grammars: Sequence[GrammarFiles] = (),
    pictures: Sequence[Path] = (),
) -> None:
    """Write the page of a study. A section with nothing to show is left out, and equal input gives equal bytes.

    Args:
        runs: the study's runs.csv.
        pictures: CoMMA's heat maps, as PNG.
    """
    corpora = corpora or {}
    rows = read_rows([runs]) if runs else []
    results = select([runs], TableSettings.check({"name": "page"}))[0] if runs else []
    names = sorted({name for result in results for name in result.benchmarks})
    benchmarks = {name: describe_benchmark(name, results, "page") for name in names}
    shown = [Grammar(files) for files in grammars]
    languages = {name: files.language for name, files in corpora.items()}
    page = _template().render(
        study=study,
        version=vidgram.__version__,
        origins=[
            note.removesuffix(".").split(": ", 1) for note in notes(results, list(benchmarks.values()), hours=True)
        ],
        corpora=[_corpus(files) for files in corpora.values()],
        pairs=len({(row.system, row.corpus) for row in rows if row.corpus}),
        results=results,
        benchmarks=benchmarks,
        hours=HOURS,
        fits=_fits(rows, results),
        scale_plots=scale_plots(runs, results) if runs else [],
        learning_plots=learning_plots([(grammar.result, grammar.curves) for grammar in shown], results),
        grammars=shown,
        languages=languages,
        tree_sets=tree_sets(shown, languages),
        pictures=[(path.stem, path.read_bytes()) for path in pictures],
    )
    with atomic(output) as partial:
        partial.write_text(page, encoding="utf-8")


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("vidgram.page"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    environment.filters |= {
        "base64": lambda content: base64.b64encode(content).decode(),
        "number": lambda value: f"{int(value):,}" if str(value).isdecimal() else value,
        "clock": _clock,
        "duration": lambda hours: timedelta(seconds=round(3600 * hours)),
    }
    return environment.get_template("page.html")


def _clock(seconds: float) -> str:
    minutes, tenths = divmod(round(seconds * 10), 600)
    return f"{minutes}:{tenths / 10:04.1f}"


def _corpus(files: CorpusFiles) -> dict[str, Any]:
    stages: dict[str, dict[str, str]] = {}
    for _, (stage, measure, value) in list(read_csv(files.counts))[1:]:
        stages.setdefault(stage, {})[measure] = value
    # A stage without counts is a model, such as the punctuator.
    models = {name: stages.pop(name) for name in list(stages) if not any(map(_COUNT.search, stages[name]))}
    samples = read_record(files.clips, clips.KIND, clips.VERSION)["clips"]
    return vars(files) | {"stages": stages, "models": models, "clips": samples}


def _fits(rows: Sequence[Run], results: Sequence[Result]) -> dict[str, list[Estimate | None]]:
    """By heading, the nats a word of each result. A column that no run has is left out."""

    def estimate(result: Result, column: str) -> Estimate | None:
        experiment = result.system, result.corpus, result.scale, result.recipe, result.decoder
        cells = [getattr(row, column) for row in rows if row.experiment == experiment]
        values = [float(cell) for cell in cells if cell]
        return Estimate(statistics.fmean(values), statistics.stdev(values) if values[1:] else None) if values else None

    columns = {heading: [estimate(result, column) for result in results] for column, heading in _FITS.items()}
    return {heading: estimates for heading, estimates in columns.items() if any(estimates)}
