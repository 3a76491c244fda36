"""Saying in words how two groups of settings differ."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

_NAMED = 4


def differences(old: Any, new: Any, key: str = "") -> Iterator[str]:
    """A clause such as `grammar.nonterminals was 30 and is now 20` for each value that differs in two JSON values."""
    if old == new:
        return
    if isinstance(old, Mapping) and isinstance(new, Mapping):
        for name in {**new, **old}:
            yield from differences(old.get(name), new.get(name), f"{key}.{name}".lstrip("."))
    else:
        yield f"{key} was {_shown(old)} and is now {_shown(new)}"


def first_few(clauses: Sequence[str]) -> str:
    """The first few clauses, and the number of the others."""
    more = [f"and {len(clauses) - _NAMED} more"] if len(clauses) > _NAMED else []
    return "; ".join([*clauses[:_NAMED], *more])


def _shown(value: Any) -> str:
    return "unset" if value is None else json.dumps(value, ensure_ascii=False)
