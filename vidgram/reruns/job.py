"""Doing a step. The new result is written whole beside the old one, which stays until the two are swapped."""

import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

from vidgram.base.digests import settle_revision
from vidgram.base.errors import InputError
from vidgram.base.files import flush
from vidgram.reruns.inputs import HubModel, Model
from vidgram.reruns.inventory import Inventory
from vidgram.reruns.receipt import KIND, Fingerprints, Receipt
from vidgram.reruns.step import Step


class Job(NamedTuple):
    """What a step's script works with."""

    inputs: SimpleNamespace
    """For each role of the step's inputs, a list of paths."""
    params: SimpleNamespace
    outputs: list[Path]
    """Where to write the step's outputs."""
    depends_on: list[str]
    """Digests of the weights and code that the step reads. Half-done work may be resumed only with the same."""

    @property
    def output(self) -> Path:
        return self.outputs[0]


def job_of(step: Step, inventory: Inventory, outputs: list[Path]) -> Job:
    """The step as its script sees it, when it is to write to `outputs`."""
    inputs = {role: [Path(entry.path) for entry in entries] for role, entries in step.inputs.items()}
    digests = [inventory.fingerprint(entry).digest for entry in step.reads if isinstance(entry, Model)]
    return Job(SimpleNamespace(**inputs), SimpleNamespace(**step.params), outputs, list(filter(None, digests)))


@contextmanager
def running(step: Step) -> Iterator[Job]:
    """Yield the step's job. If the block succeeds, what it wrote becomes the result, and gets a receipt."""
    if step.refusal:
        raise InputError(f"{Path(step.path).parent} would be trained, since its text has changed. {step.refusal}")
    finish_swap(step)
    for entry in step.reads:
        if isinstance(entry, HubModel):
            settle_revision(entry.path)
    inventory, former = Inventory(), step.receipt()
    inventory.require_inputs(step, former.inputs if former else {})
    inputs, new = inventory.fingerprints(step), step.beside("new")
    shutil.rmtree(new, ignore_errors=True)
    outputs = [*map(Path, step.outputs)] if step.in_place else _staged(step, new)
    try:
        for output in outputs:
            output.parent.mkdir(parents=True, exist_ok=True)
        yield job_of(step, inventory, outputs)
        for stale in step.makes_stale:
            Path(step.path).with_name(stale).unlink(missing_ok=True)
        receipt = _receipt(step, outputs, inputs)
        if step.in_place:
            receipt.write(step.beside(KIND))
        else:
            receipt.write(new / KIND)
            flush(new.rglob("*"))
            # From here on the new result is the step's. If the swap is stopped, the next run finishes it.
            new.rename(step.beside("ready"))
    finally:
        shutil.rmtree(new, ignore_errors=True)
    finish_swap(step)


def finish_swap(step: Step) -> None:
    """Move a whole new result and its receipt into the place of the old ones, if one is waiting."""
    ready = step.beside("ready")
    if not ready.exists():
        return
    for new, output in zip(_staged(step, ready), map(Path, step.outputs), strict=True):
        if new.exists():
            output.parent.mkdir(parents=True, exist_ok=True)
            if output.is_dir():
                output.rename(new.with_name(f".old-{new.name}"))
            new.replace(output)
    if (ready / KIND).exists():
        (ready / KIND).replace(step.beside(KIND))
    shutil.rmtree(ready)


def _staged(step: Step, folder: Path) -> list[Path]:
    """Where the step's outputs are written, inside `folder`, before they are swapped in."""
    return [folder / str(number) / Path(output).name for number, output in enumerate(step.outputs)]


def _receipt(step: Step, outputs: list[Path], before: Fingerprints) -> Receipt:
    """The receipt of what was written to `outputs`, from inputs that had the fingerprints `before`."""
    written = replace(step, outputs=list(map(str, outputs)))
    result = written.result()
    if not result:
        raise RuntimeError(f"The work for {step.path} did not write all of its outputs.")
    # A disk may have gone while the work read from it.
    inventory, former = Inventory(), step.receipt()
    inventory.require_inputs(step, former.inputs if former else {})
    inputs = inventory.fingerprints(step)
    for role, after in inputs.items():
        for index, entry in enumerate(step.inputs[role]):
            # Loading a hub's model may fetch it. Anything else that changed meanwhile leaves the result due.
            if after[index].digest != before[role][index].digest and not isinstance(entry, HubModel):
                after[index] = after[index]._replace(digest="changed while it was read")
    return Receipt(step.identity, dict(step.settings), inputs, result, written.sizes(), time.time())
