"""One summary row a run. Every table and figure can be rebuilt from these rows alone.

A row has the format's version, the run's columns, and columns named `benchmark:field`.
"""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, PositiveInt, ValidationError, field_validator

from vidgram.base.errors import InputError
from vidgram.base.files import atomic
from vidgram.base.run_files import RUN
from vidgram.evaluation.scoring import LABELS
from vidgram.recipes.records import read_run
from vidgram.report.metrics import F1_METRICS, is_score
from vidgram.report.ordering import value_order
from vidgram.report.spreadsheet import read_csv, write_csv

VERSION = 2
"""In version 1, `nats_per_word` of a run with teachers held the focused objective, which is no likelihood."""

_DECIMALS = 4
_Percent = Annotated[float, Field(ge=0, le=100)]


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="allow", allow_inf_nan=False, coerce_numbers_to_str=True)


class BenchmarkScores(_Record):
    """A run's scores on one benchmark, in percent. Further columns, such as the counts, are kept."""

    label: str = ""
    references: str = ""
    convention: str
    c_f1: _Percent
    s_f1: _Percent
    NP: _Percent | None = None
    VP: _Percent | None = None
    PP: _Percent | None = None
    SBAR: _Percent | None = None
    ADJP: _Percent | None = None
    ADVP: _Percent | None = None
    left_c_f1: _Percent | None = None
    """This and the next three are what the one-sided trees score on the same sentences."""
    left_s_f1: _Percent | None = None
    right_c_f1: _Percent | None = None
    right_s_f1: _Percent | None = None
    further: dict[str, _Percent] = Field(default_factory=dict)
    """The recall of other labels and F1 by length, each a column of its own."""

    def metrics(self) -> dict[str, float]:
        known = {name: value for name in (*LABELS, *F1_METRICS) if (value := getattr(self, name)) is not None}
        return known | self.further


class Run(_Record):
    """What was trained on what, and how it scored. A baseline has no corpus. Further columns are kept."""

    system: str
    label: str = ""
    corpus: str = ""
    corpus_label: str = ""
    language: str = ""
    scale: str = ""
    sentences: NonNegativeInt | None = None
    """Those of the scale that are not held out."""
    seed: int | None = None
    recipe: str = ""
    decoder: str = ""
    data: str = ""
    encoders: str = ""
    """All of its encoders, in words."""
    video_encoders: str = ""
    span_encoder: str = ""
    prior: str = ""
    remedies: str = ""
    origin: str = ""
    """What made the trees, if another tool did."""
    grid: str = ""
    grid_values: str = ""
    """This system's values in that grid, as JSON."""
    family: str = ""
    """If it is the user's own."""
    voters: str = ""
    """The kinds of the teachers that voted, separated by spaces."""
    taught_by: str = ""
    """Those teachers, in words."""
    teacher_alone: str = ""
    """The teacher whose own trees were scored, in words, if no grammar was trained."""
    objectives: str = ""
    start_from: str = ""
    watched_on: str = ""
    chosen_on: str = ""
    """The reference trees whose F1 chose the grammar."""
    commit: str = ""
    """Of the code that trained it or, if nothing was trained, that scored it."""
    chosen_step: NonNegativeInt | None = None
    seconds: float | None = Field(None, ge=0)
    left_branching: _Percent | None = None
    right_branching: _Percent | None = None
    held_out_nats_per_word: float | None = None
    held_out_sentences: NonNegativeInt | None = None
    retrieval_at_1: _Percent | None = None
    """This and the next four describe how well a matcher finds the clips of held-out sentences."""
    retrieval_at_5: _Percent | None = None
    retrieval_at_10: _Percent | None = None
    retrieval_clips: PositiveInt | None = None
    retrieval_sentences: PositiveInt | None = None
    nats_per_word: float | None = None
    vocabulary: NonNegativeInt | None = None
    nonterminals: NonNegativeInt | None = None
    preterminals: NonNegativeInt | None = None
    latent_size: NonNegativeInt | None = None
    teachers: NonNegativeInt | None = None
    epochs: NonNegativeInt | None = None
    held_out_share: float | None = None
    max_words: NonNegativeInt | None = None
    too_long: NonNegativeInt | None = None
    trained_sentences: NonNegativeInt | None = None
    """What is left of `sentences` under the cap of `focus.sentences`, less those that are `too_long`."""
    scores: dict[str, BenchmarkScores]

    @field_validator("grid_values")
    @classmethod
    def _is_a_mapping(cls, text: str) -> str:
        if not isinstance(json.loads(text), dict):
            raise ValueError("expected keys and their values")
        return text

    @property
    def size(self) -> int | None:
        """The number of sentences that it trained on, as far as its row tells."""
        if self.trained_sentences is None and self.sentences is not None:
            return self.sentences - (self.too_long or 0)
        return self.trained_sentences

    @property
    def order(self) -> tuple[Any, ...]:
        """Systems go by name, and those of a grid by their values."""
        values = json.loads(self.grid_values or "{}").values()
        return self.grid or self.system, *map(value_order, values)

    @property
    def experiment(self) -> tuple[str, ...]:
        """What the runs that differ only by their seed have in common."""
        return self.system, self.corpus, self.scale, self.recipe, self.decoder


def run_folder(system: str, corpus: str, scale: str, seed: int | None) -> str:
    """A run's place in its study's folder `runs`. A baseline has no corpus or scale."""
    return "/".join(filter(None, [system, corpus, scale, f"seed-{seed}"]))


def write_row(path: Path, run: Mapping[str, Any], scores: Mapping[str, Mapping[str, Any]]) -> None:
    """Write a CSV of one row. Each benchmark has `Scores.as_dict()`, a `label` and its `references`."""
    if reserved := [name for name in run if ":" in name or name in ("version", "scores")]:
        raise ValueError(f"A run cannot have a column named {reserved[0]!r}.")
    cells = dict(run)
    for benchmark, result in scores.items():
        fields = {name: value for name, value in result.items() if not isinstance(value, Mapping)}
        fields |= result.get("recall", {})
        for band, part in result.get("by_length", {}).items():
            fields |= {f"{name}_{band}": value for name, value in part.items()}
        cells |= {
            f"{benchmark}:{name}": round(value, _DECIMALS) if isinstance(value, float) else value
            for name, value in fields.items()
        }
    _write(path, [_parse(cells, str(path))])


def merge_rows(paths: Iterable[Path], output: Path) -> None:
    """Write the runs of all the files as one, in an order that does not depend on theirs."""
    _write(output, read_rows(paths))


def read_rows(paths: Iterable[Path]) -> list[Run]:
    """The runs of the files, sorted. A run that is given twice counts once."""
    runs: dict[tuple, tuple[Run, str]] = {}
    for path in paths:
        for run, place in _read(path):
            first, first_place = runs.setdefault((run.experiment, run.seed), (run, place))
            # A baseline scores the same whatever code scored it.
            if first != run.model_copy(update={"commit": first.commit}):
                raise InputError(
                    f"{first_place} and {place} give different results for {run.system} with the same "
                    "corpus, scale, recipe, decoder and seed. Keep one."
                )
    return sorted(
        (run for run, _ in runs.values()),
        key=lambda run: (run.corpus, run.sentences or 0, run.order, run.experiment, run.seed or 0),
    )


def _read(path: Path) -> Iterable[tuple[Run, str]]:
    if not path.is_file():
        raise InputError(f"{path} is not a file.")
    rows = read_csv(path)
    _, columns = next(rows, (0, []))
    if not {"version", "system"} <= set(columns):
        raise InputError(
            f"{path} is not a file of runs: its first line must name the columns, separated by commas, "
            "with `version` and `system` among them."
        )
    for line, values in rows:
        place = f"{path}, line {line}"
        if len(values) != len(columns):
            raise InputError(f"{place} has {len(values)} cells for {len(columns)} columns.")
        cells = dict(zip(columns, values, strict=True))
        if (version := cells.pop("version")) not in ("1", str(VERSION)):
            raise InputError(f"{place} has format version {version!r}, and this vidgram reads 1 and {VERSION}.")
        run = _parse(cells, place)
        if version == "1" and run.nats_per_word is not None and _had_teachers(run, path):
            run = run.model_copy(update={"nats_per_word": None})
        yield run, place


def _had_teachers(run: Run, path: Path) -> bool:
    """A row of version 1 does not say. The run's record does, unless the row has travelled without it."""
    in_study = path.parent / "runs" / run_folder(run.system, run.corpus, run.scale, run.seed)
    record = (path.parent if path.name == "summary.csv" else in_study) / RUN
    if record.is_file():
        return bool(read_run(record)["teachers"])
    return run.recipe == "best" or "sentence endings" in run.prior


def _parse(cells: Mapping[str, Any], place: str) -> Run:
    fields: dict[str, Any] = {}
    scores: dict[str, dict[str, Any]] = {}
    for column, value in cells.items():
        if value in ("", None):
            continue
        benchmark, _, name = column.partition(":")
        if not name:
            fields[column] = value
        elif is_score(name) and name not in BenchmarkScores.model_fields:
            scores.setdefault(benchmark, {}).setdefault("further", {})[name] = value
        else:
            scores.setdefault(benchmark, {})[name] = value
    try:
        return Run.model_validate(fields | {"scores": scores})
    except ValidationError as error:
        fault = error.errors()[0]
        column = ":".join(str(part) for part in fault["loc"] if part not in ("scores", "further"))
        found = f" (found {cells[column]!r})" if column in cells else ""
        raise InputError(f"{place}, column {column}: {fault['msg']}{found}.") from error


def _write(path: Path, runs: list[Run]) -> None:
    records = [{"version": VERSION, **run.model_dump(exclude={"scores"})} for run in runs]
    columns = ["version", "system", *(column for record in records for column in record)]
    for benchmark in sorted({benchmark for run in runs for benchmark in run.scores}):
        for run, record in zip(runs, records, strict=True):
            fields = dict(run.scores.get(benchmark, ()))
            further = fields.pop("further", {})
            cells = {f"{benchmark}:{name}": value for name, value in (fields | further).items()}
            record |= cells
            columns += cells
    with atomic(path) as partial:
        write_csv(partial, list(dict.fromkeys(columns)), records)
