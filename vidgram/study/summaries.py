"""What a study keeps of each run and each harvest."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from vidgram.base.commit import commit
from vidgram.base.files import atomic, current, read_record
from vidgram.base.plugins import is_users
from vidgram.base.run_files import GRAMMAR
from vidgram.base.settings import PartSettings
from vidgram.datasets.dataset import Dataset, read_summary
from vidgram.evaluation.baselines import baseline_trees
from vidgram.evaluation.scoring import score
from vidgram.evaluation.trees import read_trees
from vidgram.recipes import retired
from vidgram.recipes.ancestry import INHERITED, describe_inherited
from vidgram.recipes.records import RETRIEVAL_RANKS, TEACHER_RUN, read_run
from vidgram.recipes.remedies import remedies
from vidgram.recipes.settings import TrainingSettings
from vidgram.report.counts import LIMITS
from vidgram.report.results import ONE_SIDED
from vidgram.report.rows import write_row
from vidgram.report.spreadsheet import write_csv
from vidgram.subtitles.report import HarvestReport
from vidgram.text.vocabulary import is_ending
from vidgram.video.catalogue import read_catalogues

_FORMER = 200
"""The most held-out sentences that the first two releases measured."""
_RECORDED = (
    *("sentences", "too_long", "prior", "processor", "threads", "precision", "chosen_step"),
    *("held_out_nats_per_word", "held_out_sentences", "left_branching", "right_branching"),
    *(*RETRIEVAL_RANKS, "retrieval_clips", "retrieval_sentences"),
)


def summarise_run(
    output: Path,
    description: Mapping[str, Any],
    record: Path | None,
    benchmarks: Mapping[str, Mapping[str, Any]],
    files: Sequence[tuple[Path, Path]],
    convention: str,
    dataset: Path | None = None,
) -> None:
    """Write a run's row.

    Args:
        description: the columns that the config decides, from `Study.describe`.
        record: the `run.json` of a grammar, the folder of a teacher that is scored by itself, or None.
        files: the reference trees and the predicted trees of each of the `benchmarks`.
        dataset: the folder of the run's corpus.
    """
    columns = dict(description)
    decoder_prior, teachers = columns.pop("decoder_prior", ""), columns.pop("teacher_descriptions", {})
    if record and record.is_dir():
        columns |= read_record(record / TEACHER_RUN, "teacher-run", 1)
    elif record:
        chosen_on = columns.get("chosen_on")
        columns |= _recorded(record, teachers, dataset)
        columns["chosen_on"] = chosen_on or columns["chosen_on"]
        columns["prior"] = ", and a ".join(filter(None, [columns.get("prior"), decoder_prior]))
    else:
        columns["commit"] = commit()
    scores = {}
    for (name, about), (reference_file, prediction_file) in zip(benchmarks.items(), files, strict=True):
        references = list(read_trees(reference_file))
        scores[name] = score(references, read_trees(prediction_file), convention).as_dict() | dict(about)
        for side in ONE_SIDED if record or "origin" in columns else ():
            baseline = score(references, baseline_trees(side, (tree.words for tree in references)), convention)
            scores[name] |= {f"{side}_c_f1": baseline.c_f1, f"{side}_s_f1": baseline.s_f1}
    write_row(output, columns, scores)


def _recorded(record: Path, descriptions: Mapping[str, str], dataset: Path | None) -> dict[str, Any]:
    """The columns that tell what training did. A prior that it ended with replaces the config's.

    `descriptions` has what the page calls each kind of teacher.
    """
    run = _with_even_held_out(read_run(record), record.parent, dataset)
    settings = TrainingSettings.recorded(retired.without_retired(run["settings"]))
    former = retired.describe_teachers(run["settings"])
    if former and not run.get("remedies"):
        run["prior"] = ", and a ".join([*retired.priors(run["settings"]), *settings.priors()])
    # A remedy may have silenced the teachers.
    voters = dict(remedies(settings)).get(run.get("remedies", [""])[-1], settings).voters()
    teachers = former | {str(one.kind): descriptions.get(str(one.kind), str(one.kind)) for one in voters.values()}
    offered = settings.focus.taken(run["sentences"]) if teachers else run["sentences"]
    grammar = settings.grammar
    sizes = grammar.model_dump(include={"nonterminals", "preterminals", "latent_size"})
    objectives = [_part(name, entry) for name, entry in settings.objectives.items() if entry.weight]
    nats = run["curve"][-1].get("nats_per_word")
    words = json.loads(current(record.parent, GRAMMAR).read_bytes())["words"]
    return (
        {name: run[name] for name in _RECORDED if name in run}
        # A user's family need not read our sizes.
        | ({} if is_users(grammar.family) else sizes)
        | ({} if grammar.family == "compound" else {"family": _with_options(grammar.family, grammar.options)})
        | {
            "commit": run.get("versions", {}).get("commit"),
            "seconds": round(run["seconds"] + run["teachers_seconds"], 1),
            "nats_per_word": nats and round(nats, 4),
            "remedies": " ".join(run.get("remedies", ())),
            # The first stands for all unknown words.
            "vocabulary": sum(not is_ending(word) for word in words) - 1,
            "teachers": len(run["teachers"]),
            "voters": " ".join(teachers),
            "taught_by": " and ".join(teachers.values()),
            "chosen_on": " and ".join(describe_inherited(run.get(INHERITED, ()))),
            "objectives": " and ".join(objectives),
            "epochs": run.get("epochs", settings.epochs),
            "held_out_share": settings.held_out,
            "max_words": run.get("max_words", settings.max_words),
            "trained_sentences": offered - run["too_long"],
        }
    )


def _with_even_held_out(run: dict[str, Any], folder: Path, dataset: Path | None) -> dict[str, Any]:
    """The record of a run, with the likelihood of all its held-out sentences or of an even sample of them.

    The first two releases measured only the last 200. Their grammars are measured again, if the dataset is here.
    """
    if "held_out_nats_per_word" not in run or "held_out" in run or run.get("held_out_sentences", _FORMER) < _FORMER:
        return run
    run = {key: value for key, value in run.items() if not key.startswith("held_out_")}
    if not (dataset and dataset.exists()):
        return run
    from vidgram.grammar.parser import load_parser
    from vidgram.neural.hardware import choose
    from vidgram.recipes.assessment import held_out_likelihood

    # The study's config names this family, or the run would not be current.
    parser = load_parser(folder, choose("cpu"), run["settings"]["grammar"].get("family", False))
    return run | held_out_likelihood(parser, Dataset(dataset), run["sentences"])


def _part(name: str, entry: PartSettings) -> str:
    return f"{_with_options(entry.kind or name, entry.options)} at weight {entry.weight:g}"


def _with_options(kind: str, options: Mapping[str, Any]) -> str:
    return f"{kind}({', '.join(f'{key}={value!r}' for key, value in options.items())})" if options else kind


def summarise_corpus(output: Path, reports: Sequence[Path], catalogues: Sequence[Path], dataset: Path) -> None:
    """Write a table of what each stage kept and dropped. It holds counts only, and none of the text."""
    columns = ("stage", "measure", "value")
    rows = (dict(zip(columns, row, strict=True)) for row in _counts(reports, catalogues, dataset))
    with atomic(output) as partial:
        write_csv(partial, columns, rows)


def _counts(reports: Sequence[Path], catalogues: Sequence[Path], dataset: Path) -> Iterator[tuple[str, str, object]]:
    harvest = HarvestReport.merge(map(HarvestReport.read, reports))
    yield from (("punctuator", key, value) for key, value in (harvest.punctuator or {}).items())
    if harvest.transcriber:
        yield "transcriber", "name", harvest.transcriber
    yield from (("harvest", f"{unit} kept".replace("_", " "), count) for unit, count in harvest.kept.items())
    for unit, reasons in harvest.dropped.items():
        for reason, count in reasons.most_common():
            yield "harvest", f"{unit} dropped: {reason.replace('_', ' ')}", count
    yield from ((LIMITS, key, harvest.settings[key]) for key in ("min_words", "max_words") if key in harvest.settings)
    if catalogues:
        catalogue = read_catalogues(catalogues)
        yield "video", "videos kept", len(catalogue.durations())
        yield from (("video", f"videos dropped: {reason}", count) for reason, count in catalogue.drops().items())
    summary = read_summary(dataset)
    yield from (("training set", f"{unit} kept", summary[unit]) for unit in ("videos", "sentences", "words"))
    yield from (("training set", f"sentences dropped: {why}", count) for why, count in summary["dropped"].items())
