"""What a study keeps of each run and each harvest."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from vidgram.corpus.dataset import read_summary
from vidgram.corpus.harvest_report import HarvestReport
from vidgram.files import atomic, read_record
from vidgram.report.rows import write_row
from vidgram.report.spreadsheet import write_csv
from vidgram.scoring import score
from vidgram.training.settings import RUN_VERSION
from vidgram.trees import read_trees
from vidgram.video.catalogue import read_catalogues

_RECORDED = ("sentences", "processor", "threads", "precision")
_ASSESSED = ("held_out_nats_per_word", "left_branching", "right_branching")


def summarise_run(
    output: Path,
    description: Mapping[str, Any],
    record: Path | None,
    benchmarks: Mapping[str, Mapping[str, Any]],
    files: Sequence[tuple[Path, Path]],
    convention: str,
) -> None:
    """Write a run's row. `files` holds the reference and the predicted trees of each of the `benchmarks`."""
    columns = dict(description)
    if record:
        run = read_record(record, "run", RUN_VERSION)
        columns |= {name: run[name] for name in _RECORDED} | {name: run.get(name) for name in _ASSESSED}
        columns["seconds"] = round(run["seconds"] + run["teachers_seconds"], 1)
        columns["nats_per_word"] = round(run["curve"][-1]["nats_per_word"], 4)
    scores = {
        name: score(read_trees(references), read_trees(predictions), convention).as_dict() | dict(about)
        for (name, about), (references, predictions) in zip(benchmarks.items(), files, strict=True)
    }
    write_row(output, columns, scores)


def summarise_corpus(
    output: Path, reports: Sequence[Path], catalogues: Sequence[Path], dataset: Path, punctuator: Path | None
) -> None:
    """Write a table of what each stage kept and dropped. It holds counts only, and none of the text."""
    columns = ("stage", "measure", "value")
    rows = (dict(zip(columns, row, strict=True)) for row in _counts(reports, catalogues, dataset, punctuator))
    with atomic(output) as partial:
        write_csv(partial, columns, rows)


def _counts(
    reports: Sequence[Path], catalogues: Sequence[Path], dataset: Path, punctuator: Path | None
) -> Iterator[tuple[str, str, object]]:
    harvest = HarvestReport.merge(map(HarvestReport.read, reports))
    yield from (("punctuator", key, value) for key, value in (harvest.punctuator or {}).items())
    if harvest.transcriber:
        yield "transcriber", "name", harvest.transcriber
    if punctuator:
        scores = read_record(punctuator / "scores.json", "punctuator-scores", 1)
        for key in ("precision", "recall", "f1"):
            yield "punctuator", f"sentence-boundary {key} on held-out videos", round(scores[key], 2)
    yield from (("harvest", f"{unit} kept".replace("_", " "), count) for unit, count in harvest.kept.items())
    for unit, reasons in harvest.dropped.items():
        for reason, count in reasons.most_common():
            yield "harvest", f"{unit} dropped: {reason.replace('_', ' ')}", count
    if catalogues:
        catalogue = read_catalogues(catalogues)
        yield "video", "videos kept", len(catalogue.durations())
        yield from (("video", f"videos dropped: {reason}", count) for reason, count in catalogue.drops().items())
    summary = read_summary(dataset)
    yield from (("training set", f"{unit} kept", summary[unit]) for unit in ("videos", "sentences", "words"))
    yield from (("training set", f"sentences dropped: {why}", count) for why, count in summary["dropped"].items())
