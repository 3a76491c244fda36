"""Bringing what earlier releases stored up to today's receipts, so that a finished study stays finished."""

import json
from pathlib import Path

from safetensors import SafetensorError, safe_open

from vidgram.base.digests import digest_of
from vidgram.base.files import read_record
from vidgram.base.run_files import CHECKPOINT, RUN
from vidgram.recipes.records import read_run
from vidgram.reruns.inputs import UNKNOWN, Model, Text
from vidgram.reruns.receipt import Receipt
from vidgram.reruns.run_records import is_recorded_run, is_retired_run_as_asked
from vidgram.reruns.step import Step


def upgraded(step: Step, receipt: Receipt | None) -> Receipt | None:
    """A receipt of version 1 in today's terms. The ledger stores it if the step is current."""
    if not receipt or receipt.settings is not None:
        return receipt
    if step.rule.startswith("harvest"):
        return _upgraded_harvest(step, receipt)
    if step.refusal:
        # Of a retired run, only the dataset and the config's own settings can still be compared.
        identity = step.identity if is_retired_run_as_asked(step) else ""
        return receipt._replace(identity=identity, inputs={"dataset": receipt.inputs.get("dataset", [])})
    # Teachers then ran inside training, and left no result of their own.
    teachers = {"teachers": [UNKNOWN] * len(step.inputs["teachers"])} if step.inputs.get("teachers") else {}
    return receipt._replace(inputs=receipt.inputs | teachers)


def _upgraded_harvest(step: Step, receipt: Receipt) -> Receipt:
    """A harvest stays as it is, although word times are now used by default and researchers' transcripts are read."""
    if step.former_settings and receipt.identity == digest_of(step.former_settings):
        receipt = receipt._replace(identity=step.identity)
    texts = list(receipt.inputs.get("text", ()))
    for at, (entry, old) in enumerate(zip(step.inputs["text"], texts, strict=False)):
        if isinstance(entry, Text) and old.digest and old.digest == entry.digest_without_transcripts():
            texts[at] = UNKNOWN
    return receipt._replace(inputs=receipt.inputs | {"text": texts})


def finished_by_own_record(step: Step) -> float | None:
    """The time at which a grammar without a receipt was finished, if its `run.json` shows it to be the step's."""
    if not is_recorded_run(step):
        return None
    finished = Path(step.path).stat().st_mtime
    has_dependencies = read_run(Path(step.path).with_name(RUN)).get("depends_on")
    return finished if has_dependencies or _are_models_older(step, finished) else None


def set_aside_outdated_checkpoint(step: Step) -> None:
    """Keep a run from resuming an earlier release's checkpoint whose code or weights have changed since.

    Such a checkpoint may not record them. The second release noted them beside it, and the first left only dates.
    """
    checkpoint, note = Path(step.path).with_name(CHECKPOINT), step.beside("began")
    models = [entry for entry in step.reads if isinstance(entry, Model)]
    if step.in_place and models and _lacks_dependencies(checkpoint):
        if note.exists():
            then, now = read_record(note, "began", 1)["models"], [model.fingerprint().digest for model in models]
            fits = len(then) == len(now) and all(old in (None, new) for old, new in zip(then, now, strict=True))
        else:
            fits = _are_models_older(step, checkpoint.stat().st_mtime)
        if not fits:
            checkpoint.replace(checkpoint.with_name("outdated-checkpoint.safetensors"))


def _lacks_dependencies(checkpoint: Path) -> bool:
    try:
        with safe_open(checkpoint, "np") as file:
            return not json.loads((file.metadata() or {}).get("identity", "{}")).get("depends_on")
    except (FileNotFoundError, SafetensorError):
        return False


def _are_models_older(step: Step, date: float) -> bool:
    return all(entry.is_older(date) for entry in step.reads if isinstance(entry, Model))
