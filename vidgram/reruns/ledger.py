"""Judging results by their receipts.

The workflow engine deletes a job's outputs before it runs the job. So it is shown only markers: one small file for
each output, which changes when that does.
"""

from collections.abc import Iterable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from vidgram.base.digests import digest_of
from vidgram.base.errors import InputError
from vidgram.base.files import atomic
from vidgram.reruns import adoption
from vidgram.reruns.inputs import Input, Model, Stock, look_again
from vidgram.reruns.moving import follow_moves
from vidgram.reruns.step import KIND, Receipt, Step, Stocks

MARKERS = "work/.done/"


def done(paths: Any) -> Any:
    """The marker of a step's output, or a list of those of several."""
    return MARKERS + paths if isinstance(paths, str) else [done(path) for path in paths]


def results(inputs: Any) -> SimpleNamespace:
    """A job's named inputs, with each marker replaced by the result that it stands for."""

    def result(paths: str | Iterable[str]) -> str | list:
        return paths.removeprefix(MARKERS) if isinstance(paths, str) else [result(path) for path in paths]

    return SimpleNamespace(**{name: result(paths) for name, paths in inputs.items()})


def mark(step: Step, receipt: Receipt) -> None:
    """Later steps follow the first output's marker, which therefore changes only with the result."""
    for output in step.outputs:
        write_marker(output, receipt.result if output == step.path else f"{receipt.result} {receipt.finished}")


def write_marker(output: str, content: str = "") -> None:
    marker = Path(done(output))
    if not marker.exists() or marker.read_text() != content:
        with atomic(marker) as partial:
            partial.write_text(content)


class Ledger:
    """One look at a study's folders. It remembers what it saw, so take a new one after any change."""

    def __init__(self, allow_missing: bool = False) -> None:
        look_again()
        self._allow_missing = allow_missing
        self._due: dict[str, str | None] = {}
        self._receipts: dict[str, Receipt | None] = {}
        self._stocks: dict[str | Input, Stock] = {}

    def why_due(self, step: Step) -> str | None:
        """None if the result is current, and then it is marked. A due step may yet find that it has nothing to do."""
        if step.path not in self._due:
            self.receipt(step)
            for other in step.waits:
                self.why_due(other)
            pending = [f"{other.path} is due" for other in step.follows if self.why_due(other)]
            self._due[step.path] = pending[0] if pending else self.change(step)
            if not self._due[step.path]:
                self.confirm(step)
        return self._due[step.path]

    def change(self, step: Step) -> str | None:
        """How the result differs from what today's inputs would give, taking the earlier results as they are."""
        if not (receipt := self.receipt(step)):
            return "it has not been made"
        if change := self._changed_origin(step, receipt, self.stocks(step)):
            return change
        is_whole = set(receipt.files) <= step.files().keys() and not step.beside("ready").exists()
        return None if is_whole and self.stock(step).digest == receipt.result else "the result is not what was made"

    def is_outdated(self, step: Step) -> bool:
        """Whether the result is known to be stale. Unlike `why_due`, this lets inputs and earlier results be absent."""
        if not (receipt := self.receipt(step)):
            return adoption.is_recorded(step)
        stocks = {
            role: [stock if stock.present or not stock.origin else Stock(None) for stock in stocks]
            for role, stocks in self.stocks(step).items()
        }
        is_other = self.stock(step).digest not in (None, receipt.result)
        return is_other or bool(self._changed_origin(step, receipt, stocks)) or any(map(self.is_outdated, step.follows))

    def check(self, step: Step) -> None:
        """Refuse a due step whose inputs are absent, or have lost files since its result was made."""
        former = receipt.inputs if (receipt := self.receipt(step)) else adoption.counts(step)
        for role, entries in step.inputs.items():
            for at, entry in enumerate(entries):
                if isinstance(entry, Input):
                    self._check(step, entry, next(iter(former.get(role, [])[at:]), None))

    def confirm(self, step: Step) -> None:
        """Mark a current result, and note where its inputs lie now."""
        receipt = self.receipt(step)
        assert receipt
        stocks = {
            role: [new if new.digest else old for old, new in zip(receipt.inputs[role], stocks, strict=True)]
            for role, stocks in self.stocks(step).items()
        }
        if stocks != receipt.inputs:
            follow_moves(step, receipt.inputs, stocks)
            self._receipts[step.path] = receipt = receipt._replace(inputs=stocks)
            receipt.write(step.beside(KIND))
        mark(step, receipt)

    def receipt(self, step: Step) -> Receipt | None:
        """A result of the first release gets one here, if it belongs to today's inputs."""
        if step.path not in self._receipts:
            receipt = step.receipt()
            if not receipt and (finished := adoption.finished(step, self.receipt)) and (result := step.result()):
                files = list(step.files())
                receipt = Receipt(digest_of(step.identity), self.stocks(step), result, files, finished, adopted=True)
                receipt.write(step.beside(KIND))
            self._receipts[step.path] = receipt
        return self._receipts[step.path]

    def stocks(self, step: Step) -> Stocks:
        return {role: list(map(self.stock, entries)) for role, entries in step.inputs.items() if entries}

    def stock(self, entry: Step | Input) -> Stock:
        key = entry.path if isinstance(entry, Step) else entry
        if key not in self._stocks:
            self._stocks[key] = Stock(entry.result()) if isinstance(entry, Step) else self._take_stock(entry)
        return self._stocks[key]

    def _take_stock(self, entry: Input) -> Stock:
        """Nothing could be made from an input that has gone, so finished work may outlive it."""
        if entry.source and not entry.exists():
            return Stock(None)
        stock = entry.stock()
        return Stock(None) if self._allow_missing and stock.origin and not stock.present else stock

    def _changed_origin(self, step: Step, receipt: Receipt, stocks: Stocks) -> str | None:
        if receipt.identity != digest_of(step.identity):
            return "its settings have changed"
        for role in sorted({*stocks, *receipt.inputs}):
            former, now = receipt.inputs.get(role, []), stocks.get(role, [])
            pairs = zip(former, now, strict=False)
            if len(former) != len(now) or any(a.digest and b.digest and a.digest != b.digest for a, b in pairs):
                return f"its input `{role}` has changed"
        return None

    def _check(self, step: Step, entry: Input, former: Stock | None) -> None:
        if entry.is_generated or (not entry.exists() and (entry.source or (entry.maker and not former))):
            return
        if former and former.present and not isinstance(entry, Model):
            now = entry.stock() if self._allow_missing else self.stock(entry)
            is_allowed = self._allow_missing and (now.present or entry.maker)
            if not is_allowed and now.has_lost(former._replace(origin=former.origin or now.origin)):
                raise InputError(_loss(step, entry, former, now, self._allow_missing))
        elif not entry.exists():
            raise InputError(f"{entry.path} does not exist.")


def _loss(step: Step, entry: Input, former: Stock, now: Stock, allowed: bool) -> str:
    if now.present:
        verb = "leads to" if now.rows else "holds"
        state = f"{verb} only {now.present:,} files, where it had {former.present:,} when {step.path} was made"
        way = "To make the results again from what is left"
    else:
        state = f"{'holds none of its files' if entry.exists() else 'does not exist'}, and {step.path} was made from it"
        way = "To go on with the work that does not need them"
    advice = "" if allowed else f" {way}, add --config allow_missing=true."
    return f"{entry.path} {state}. Nothing was replaced. Put the files back, or mount their disk.{advice}"
