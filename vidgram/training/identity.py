"""Telling whether stored work is the work that is asked for, and saying how it differs."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

_OPAQUE = {
    "data_digest": "the sentences or features differ",
    "depends_on": "the code or weights that it reads differ",
    "teachers": "the teachers differ",
}
_NAMED = 4


def digest(content: object) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


@dataclass(frozen=True)
class Identity:
    values: Mapping[str, Any]
    """Everything that decides a run's result, as JSON."""
    digest: str
    """Of its settings as they were given, and its data. A checkpoint of the first release holds nothing else."""

    def differences(self, stored: Mapping[str, Any]) -> str:
        """How the `values` of a stored run differ from these, in words. Empty if they do not."""
        found = list(_compare(stored, json.loads(json.dumps(self.values)), ""))
        # Other teachers follow from any other change.
        found = [text for text in found if text != _OPAQUE["teachers"]] or found
        return "; ".join(found[:_NAMED]) + (f"; and {len(found) - _NAMED} more" if len(found) > _NAMED else "")


def _compare(old: Any, new: Any, key: str) -> Iterator[str]:
    if old == new:
        return
    if key in _OPAQUE:
        yield _OPAQUE[key]
    elif isinstance(old, Mapping) and isinstance(new, Mapping):
        for name in {**new, **old}:
            yield from _compare(old.get(name), new.get(name), f"{key}.{name}".lstrip("."))
    else:
        was, now = ("unset" if value is None else json.dumps(value, ensure_ascii=False) for value in (old, new))
        yield f"{key.removeprefix('settings.')} was {was} and is now {now}"
