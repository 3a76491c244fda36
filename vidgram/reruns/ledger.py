"""The ledger: the one judge of whether a step is current, and of why it is due if it is not."""

import json
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from vidgram.base.differences import differences, first_few
from vidgram.base.errors import InputError
from vidgram.reruns import first_release, migration
from vidgram.reruns.inputs import Code, changed_files
from vidgram.reruns.inventory import Inventory
from vidgram.reruns.moving import follow_moves
from vidgram.reruns.receipt import KIND, Fingerprints, Receipt
from vidgram.reruns.run_records import is_recorded_run
from vidgram.reruns.step import Step

_DATA_ROLES = {"dataset", "clips", "phrases"}


class Due(NamedTuple):
    """Why a step has work to do."""

    cause: Literal["forced", "earlier step", "result", "settings", "input", "code"]
    text: str
    """A clause for the user, which names the setting or the file."""


class Ledger:
    """One judgement of a study's steps. It remembers what it saw, so take a new one after any change."""

    def __init__(self, forced: Collection[str] = ()) -> None:
        """`forced` has the paths of the steps that the user wants done again, current or not."""
        self._forced, self._inventory = forced, Inventory()
        self._due: dict[str, Due | None] = {}
        self._receipts: dict[str, Receipt | None] = {}

    def why_due(self, step: Step) -> Due | None:
        """Why the step is due, or None if it is current. The package's docstring lists the five conditions."""
        if step.path not in self._due:
            self._due[step.path] = self._judge(step)
        return self._due[step.path]

    def own_change(self, step: Step) -> Due | None:
        """Why the step is due if the results of the earlier steps are taken as they are: conditions 2 to 5."""
        receipt = self._receipt(step) or self._adopt_by_own_record(step)
        if not receipt:
            return _without_receipt(step)
        change = _changed_settings(step, receipt) or self._input_change(step, receipt) or self._damage(step, receipt)
        if not change:
            self._update_receipt(step, receipt)
        return change

    def is_outdated(self, step: Step) -> bool:
        """Whether the result is known to be stale. Unlike `why_due`, this lets inputs and earlier results be absent."""
        receipt = self._receipt(step)
        if not receipt:
            return first_release.is_recorded(step) and bool(step.files()) and bool(self.own_change(step))
        if _changed_settings(step, receipt) or self._input_change(step, receipt, allow_missing=True):
            return True
        return bool(step.result() and self._damage(step, receipt)) or any(map(self.is_outdated, _relied_on(step)))

    def require_doable(self, step: Step) -> None:
        """Refuse a due step that can no longer be done, or whose inputs are absent or have lost files."""
        due = self.why_due(step)
        # An earlier step may yet give the same result as before, and then this one has nothing to do.
        may_stay = step.files() and any(map(self.why_due, step.follows)) and due and due.cause != "settings"
        if step.refusal and not may_stay:
            raise InputError(f"{Path(step.path).parent} would be trained, since {due and due.text}. {step.refusal}")
        receipt = self._receipt(step)
        self._inventory.require_inputs(step, receipt.inputs if receipt else first_release.least_file_counts(step))

    def _judge(self, step: Step) -> Due | None:
        # Old results get their receipts before any job can replace the evidence for them.
        receipt = self._receipt(step)
        if step.path in self._forced:
            return Due("forced", "it was asked for")
        pending = [earlier for earlier in _relied_on(step) if self.why_due(earlier)]
        pending += [earlier for earlier in step.follows if earlier.path in self._forced]
        if not pending:
            return self.own_change(step)
        if not receipt:
            return _without_receipt(step)
        return _changed_settings(step, receipt) or Due("earlier step", f"{pending[0].path} is due")

    def _input_change(self, step: Step, receipt: Receipt, allow_missing: bool = False) -> Due | None:
        """Condition 4."""
        inputs = self._inventory.fingerprints(step, allow_missing)
        changes = dict(_changed_inputs(step, receipt, inputs, self._forced))
        # A dataset holds more than a grammar reads, such as times and counts of drops. A user's code may read it all.
        reads_only_words = not any(isinstance(entry, Code) for entry in step.reads)
        if changes and changes.keys() <= _DATA_ROLES and reads_only_words and is_recorded_run(step):
            return None
        return next(iter(changes.values()), None)

    def _damage(self, step: Step, receipt: Receipt) -> Due | None:
        """Condition 5. Only the key files are read. The others are known by their sizes."""
        if step.beside("ready").exists():
            return Due("result", "a job was stopped while it moved its result into place")
        files = step.files()
        for name, size in receipt.files.items():
            if name not in files:
                return Due("result", f"{name} is missing")
            if not step.is_editable and _is_damaged(files[name], size):
                return Due("result", f"{name} is damaged")
        if self._inventory.fingerprint(step).digest != receipt.result:
            return Due("result", "its files are not those that were made")
        return None

    def _receipt(self, step: Step) -> Receipt | None:
        """The step's receipt. A result of an earlier release gets one here, if that release's records vouch for it."""
        if step.path not in self._receipts:
            receipt = migration.upgraded(step, step.receipt())
            if not receipt:
                finished = first_release.finished(step, self._receipt)
                receipt = self._adopt(step, finished, adopted=True) if finished else None
            self._receipts[step.path] = receipt
        return self._receipts[step.path]

    def _adopt_by_own_record(self, step: Step) -> Receipt | None:
        finished = migration.finished_by_own_record(step)
        self._receipts[step.path] = self._adopt(step, finished, adopted=False) if finished else None
        return self._receipts[step.path]

    def _adopt(self, step: Step, finished: float, adopted: bool) -> Receipt | None:
        """Write a receipt for the result as it is now. Its sizes stay unknown until its files have been checked."""
        result = step.result()
        if not result:
            return None
        inputs, files = self._inventory.fingerprints(step), dict.fromkeys(step.files())
        receipt = Receipt(step.identity, dict(step.settings), inputs, result, files, finished, adopted)
        receipt.write(step.beside(KIND))
        return receipt

    def _update_receipt(self, step: Step, receipt: Receipt) -> None:
        """Note where a current result's inputs lie now, and fill in what an older receipt lacks."""
        inputs = {
            role: [new if new.digest else old for old, new in zip(receipt.inputs[role], entries, strict=True)]
            for role, entries in self._inventory.fingerprints(step).items()
        }
        if inputs != receipt.inputs or receipt.settings is None or None in receipt.files.values():
            follow_moves(step, receipt.inputs, inputs)
            sizes = {name: size for name, size in step.sizes().items() if name in receipt.files}
            receipt = receipt._replace(settings=dict(step.settings), inputs=inputs, files=sizes)
            receipt.write(step.beside(KIND))
            self._receipts[step.path] = receipt


def _without_receipt(step: Step) -> Due:
    """Condition 2."""
    return Due("result", "it has no receipt" if step.files() else "it has not been made")


def _changed_settings(step: Step, receipt: Receipt) -> Due | None:
    """Condition 3."""
    if receipt.identity == step.identity:
        return None
    changes = [] if receipt.settings is None else differences(receipt.settings, json.loads(json.dumps(step.settings)))
    return Due("settings", first_few(list(changes)) or "its settings have changed")


def _changed_inputs(
    step: Step, receipt: Receipt, inputs: Fingerprints, forced: Collection[str]
) -> Iterator[tuple[str, Due]]:
    """The role of each input whose fingerprint in `inputs` is not that in the receipt, and how it has changed.

    A dispensable result may come out otherwise when it is made again, as on another machine. That is no change,
    unless the user `forced` it.
    """
    for role in sorted({*inputs, *receipt.inputs}):
        former, now = receipt.inputs.get(role, []), inputs.get(role, [])
        if len(former) != len(now):
            yield role, Due("input", f"it reads {len(now)} inputs as `{role}`, where it read {len(former)}")
            continue
        for entry, old, new in zip(step.inputs[role], former, now, strict=True):
            is_exempt = isinstance(entry, Step) and entry.is_dispensable and entry.path not in forced
            if old.digest and new.digest and old.digest != new.digest and not is_exempt:
                files = first_few(changed_files(old, new))
                text = f"{entry.path} has changed" + (f" ({files})" if files else "")
                yield role, Due("code" if isinstance(entry, Code) else "input", text)


def _relied_on(step: Step) -> list[Step]:
    """The earlier steps of condition 1. All that decides a dispensable one is among the step's own inputs too."""
    return [earlier for earlier in step.follows if not earlier.is_dispensable]


def _is_damaged(file: Path, size: int | None) -> bool:
    """Whether a file that had this size is no longer whole. A JSON file may change its size if it still parses."""
    if file.stat().st_size == size:
        return False
    if file.suffix != ".json":
        return size is not None
    try:
        return not json.loads(file.read_bytes())
    except ValueError:
        return True
