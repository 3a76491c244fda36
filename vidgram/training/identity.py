"""Telling whether a checkpoint or a grammar is of the run that is asked for, and saying how it differs."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from vidgram.base.differences import differences, first_few

_DIGESTS = {"data_digest": "the sentences or features differ", "depends_on": "the code or weights that it reads differ"}
"""What to say where these keys differ, since their values mean nothing to a reader."""


@dataclass(frozen=True)
class Identity:
    values: Mapping[str, Any]
    """Everything that decides a run's result, as JSON."""
    digest: str
    """A digest of the settings as they were given, and of the data. The first release's checkpoints hold only this."""

    def differences(self, stored: Mapping[str, Any]) -> str:
        """How the `values` of a stored run differ from these, in words. Empty if they do not."""
        old, new = dict(stored), json.loads(json.dumps(self.values))
        # A study of an earlier release did not always record what a run depended on. Its migration has checked that.
        if not old.get("depends_on"):
            old["depends_on"] = new.get("depends_on")
        found = [text for key, text in _DIGESTS.items() if old.pop(key, None) != new.pop(key, None)]
        return first_few([clause.removeprefix("settings.") for clause in differences(old, new)] + found)
