"""Parts by name: our own, or a user's `module:Class`."""

import inspect
import pkgutil
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from vidgram.base.errors import InputError

Part = TypeVar("Part")

_SWITCHES = {"yes": True, "on": True, "no": False, "off": False}


def is_users(kind: str) -> bool:
    return ":" in kind


def require_kind(kind: str, ours: Mapping[str, str]) -> None:
    """For a validator of settings. It imports nothing."""
    if kind not in ours and not is_users(kind):
        raise ValueError(f"{kind!r} is not one of {', '.join([*ours, 'module:Class'])}")


def find_class(kind: str, ours: Mapping[str, str], base: type[Part]) -> type[Part]:
    """`ours` gives the code of each short name. A user's module is installed, or lies in the working folder."""
    if is_users(kind) and str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        found = pkgutil.resolve_name(ours.get(kind, kind))
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"{kind} cannot be imported: {error}.") from error
    if not (isinstance(found, type) and issubclass(found, base)):
        raise InputError(f"{kind} is not a subclass of {base.__module__}.{base.__name__}.")
    return found


def build(kind: type[Part], *arguments: Any, options: Mapping[str, Any]) -> Part:
    """A part's options are the keyword arguments of its constructor."""
    signature = inspect.signature(kind)
    try:
        signature.bind(*arguments, **options)
    except TypeError as error:
        raise InputError(f"The options do not fit {kind.__name__}{signature}: {error}.") from None
    # A config's `no` is text, which Python would take for true.
    switches = {
        name: _SWITCHES[value.lower()]
        for name, value in options.items()
        if isinstance(value, str) and value.lower() in _SWITCHES and _is_switch(signature.parameters.get(name))
    }
    return kind(*arguments, **{**options, **switches})


def _is_switch(parameter: inspect.Parameter | None) -> bool:
    return parameter is None or not (isinstance(parameter.default, str) or parameter.annotation in (str, "str"))
