"""Taking the fingerprints of a step's inputs, and noticing when files have gone from them."""

from vidgram.base.errors import InputError
from vidgram.reruns.inputs import UNKNOWN, Fingerprint, Input, Model, look_again
from vidgram.reruns.receipt import Fingerprints
from vidgram.reruns.step import Step


class Inventory:
    """One look at the disk. It reads each input once and remembers what it saw, so take a new one after any change."""

    def __init__(self) -> None:
        look_again()
        self._seen: dict[str | Input, Fingerprint] = {}

    def fingerprint(self, entry: Step | Input) -> Fingerprint:
        """The fingerprint of an input, or of an earlier step's result. That of an absent download is unknown."""
        key = entry.path if isinstance(entry, Step) else entry
        if key not in self._seen:
            if isinstance(entry, Step):
                self._seen[key] = Fingerprint(entry.result())
            else:
                self._seen[key] = UNKNOWN if entry.source and not entry.exists() else entry.fingerprint()
        return self._seen[key]

    def fingerprints(self, step: Step, allow_missing: bool = False) -> Fingerprints:
        """The fingerprints of all of a step's inputs.

        If the step or the caller allows missing files, an input that has lost them all is unknown. Nothing could be
        made from it, so finished work may outlive it.
        """

        def of(entry: Step | Input) -> Fingerprint:
            found = self.fingerprint(entry)
            has_gone = found.origin and not found.present
            return UNKNOWN if has_gone and (allow_missing or step.allow_missing) else found

        return {role: list(map(of, entries)) for role, entries in step.inputs.items() if entries}

    def require_inputs(self, step: Step, former: Fingerprints) -> None:
        """Refuse a step whose inputs are absent, or have lost files since the `former` fingerprints were taken."""
        for role, entries in step.inputs.items():
            before = dict(enumerate(former.get(role, ())))
            for index, entry in enumerate(entries):
                if isinstance(entry, Input):
                    self._require_input(step, entry, before.get(index))

    def _require_input(self, step: Step, entry: Input, former: Fingerprint | None) -> None:
        is_yet_to_come = not entry.exists() and (entry.source or (entry.maker and not former))
        if entry.is_generated or is_yet_to_come:
            return
        if former and former.present and not isinstance(entry, Model):
            now = self.fingerprint(entry)
            is_allowed = step.allow_missing and (now.present or entry.maker)
            if not is_allowed and now.has_lost(former._replace(origin=former.origin or now.origin)):
                raise InputError(_describe_loss(step, entry, former, now))
        elif not entry.exists():
            raise InputError(f"{entry.path} does not exist.")


def _describe_loss(step: Step, entry: Input, former: Fingerprint, now: Fingerprint) -> str:
    if now.present:
        verb = "leads to" if now.rows else "holds"
        state = f"{verb} only {now.present:,} files, where it had {former.present:,} when {step.path} was made"
        way = "To make the results again from what is left"
    else:
        state = f"{'holds none of its files' if entry.exists() else 'does not exist'}, and {step.path} was made from it"
        way = "To go on with the work that does not need them"
    advice = "" if step.allow_missing else f" {way}, add --config allow_missing=true."
    return f"{entry.path} {state}. Nothing was replaced. Put the files back, or mount their disk.{advice}"
