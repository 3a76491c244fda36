"""Doing a step. The new result is written whole beside the old one, which stays until the two are swapped."""

import logging
import os
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

from vidgram.base.digests import digest_of
from vidgram.base.files import read_record, write_record
from vidgram.reruns import adoption
from vidgram.reruns.inputs import HubModel, Model
from vidgram.reruns.ledger import Ledger, mark
from vidgram.reruns.step import KIND, Receipt, Step, Stocks

log = logging.getLogger(__name__)


class Job(NamedTuple):
    inputs: SimpleNamespace
    """A list of paths for each of the step's."""
    params: SimpleNamespace
    outputs: list[Path]
    """Where to write the step's."""
    depends_on: list[str]
    """Digests of the weights and code, which must join the identity of anything that is resumed."""
    again: bool
    """A trainer must not take the run in its folder for this one: it was asked for again, differs or is damaged."""

    @property
    def output(self) -> Path:
        return self.outputs[0]


def ask_again(step: Step, again: bool) -> None:
    """Tell the next job of this step, wherever it runs, whether to work even if the result is current."""
    if again:
        step.beside("again").parent.mkdir(parents=True, exist_ok=True)
        step.beside("again").touch()
    else:
        step.beside("again").unlink(missing_ok=True)


@contextmanager
def running(step: Step) -> Iterator[Job]:
    """Yield the job, and keep what the block writes if it succeeds. If the result is current, end the process."""
    _swap_in(step)
    ledger, again = Ledger(step.allow_missing), step.beside("again").exists()
    if not (reason := "it was asked for" if again else ledger.change(step)):
        log.info("%s is up to date.", step.path)
        ledger.confirm(step)
        sys.exit(0)
    ledger.check(step)
    if former := ledger.receipt(step):
        log.info("Making %s again, since %s.", step.path, reason)
    adoption.pin(step)
    stocks, new = ledger.stocks(step), step.beside("new")
    shutil.rmtree(new, ignore_errors=True)
    outputs = [*map(Path, step.outputs)] if step.in_place else _staged(step, new)
    inputs = {role: [Path(entry.path) for entry in entries] for role, entries in step.inputs.items()}
    try:
        for output in outputs:
            output.parent.mkdir(parents=True, exist_ok=True)
        depends_on = _depends_on(step, stocks, former)
        again |= bool(former and (former.identity, former.result) != (digest_of(step.identity), step.result()))
        yield Job(SimpleNamespace(**inputs), SimpleNamespace(**step.params), outputs, depends_on, again)
        for stale in (file for pattern in step.derived for file in Path(step.path).parent.glob(pattern)):
            stale.unlink()
        receipt = _receipt(step, outputs, stocks)
        if step.in_place:
            receipt.write(step.beside(KIND))
        else:
            receipt.write(new / KIND)
            _flush(new)
            # From here on the new result is the step's. If the swap is stopped, the next job finishes it.
            new.rename(step.beside("ready"))
    finally:
        shutil.rmtree(new, ignore_errors=True)
    _swap_in(step)
    ask_again(step, False)
    mark(step, receipt)


def _staged(step: Step, folder: Path) -> list[Path]:
    return [folder / str(number) / Path(output).name for number, output in enumerate(step.outputs)]


def _receipt(step: Step, outputs: list[Path], before: Stocks) -> Receipt:
    written = replace(step, outputs=list(map(str, outputs)))
    if not (result := written.result()):
        raise RuntimeError(f"The work for {step.path} did not write all of its outputs.")
    # A disk may have gone while the work read from it.
    ledger = Ledger(step.allow_missing)
    ledger.check(step)
    stocks = ledger.stocks(step)
    for role, after in stocks.items():
        for at, entry in enumerate(step.inputs[role]):
            # Loading a hub's model may fetch it. Anything else that changed meanwhile leaves the result due.
            if after[at].digest != before[role][at].digest and not isinstance(entry, HubModel):
                after[at] = after[at]._replace(digest="changed while it was read")
    return Receipt(digest_of(step.identity), stocks, result, list(written.files()), time.time())


def _flush(folder: Path) -> None:
    """A network disk may say only now that it is full."""
    for path in filter(Path.is_file, folder.rglob("*")):
        with path.open("rb") as file:
            os.fsync(file.fileno())


def _swap_in(step: Step) -> None:
    if not (ready := step.beside("ready")).exists():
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


def _depends_on(step: Step, stocks: Stocks, former: Receipt | None) -> list[str]:
    """Empty while the weights and code are those that the step began with, so the first release's checkpoints fit."""

    def of_models(stocks: Stocks) -> list[str | None]:
        pairs = (zip(step.inputs.get(role, ()), stocks[role], strict=False) for role in sorted(stocks))
        return [stock.digest for role in pairs for entry, stock in role if isinstance(entry, Model)]

    if not (now := of_models(stocks)):
        return []
    if (note := step.beside("began")).exists():
        first = read_record(note, "began", 1)["models"]
    elif former:
        first = of_models(former.inputs)
    else:
        earlier = [file.stat().st_mtime for file in Path(step.path).parent.glob("*.safetensors")]
        models = (entry for entry in step.reads if isinstance(entry, Model))
        first = now if not earlier or all(model.is_older(max(earlier)) for model in models) else []
    # A hub's model is unknown until the first job has fetched it.
    first = [old or new for old, new in zip(first, now, strict=True)] if len(first) == len(now) else first
    write_record(note, "began", 1, {"models": first})
    return [] if first == now else list(filter(None, now))
