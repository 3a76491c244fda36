"""YAML as users write it, in a config or after `--set`. JSON is read as the YAML that it is."""

import re
from copy import deepcopy
from functools import lru_cache
from pathlib import Path
from typing import Any

import yaml

from vidgram.base.errors import InputError
from vidgram.base.files import read_lines

MAX_CHARACTERS = 5_000_000
MAX_DEPTH = 50
MAX_REPEATED = 200_000
"""The characters that aliases may add. Nine nested lists of nine aliases each would add billions."""

_EXPONENT = re.compile(r"[-+]?(\d+\.?\d*[eE][-+]|\d+\.\d*[eE])\d+")
"""Numbers such as 1e-3, which YAML 1.1 takes for text. One like 2e5 may well be a name, and settings convert it."""
_TAG = "tag:yaml.org,2002:"


def read_config(path: Path) -> dict[str, Any]:
    """The keys and values of a YAML or JSON file."""
    lines, length = [], 0
    for line in read_lines(path):
        length += len(line) + 1
        if length > MAX_CHARACTERS:
            raise InputError(f"{path} has over {MAX_CHARACTERS:,} characters, which is too long for a config.")
        # JSON may be indented with tabs, and has none within its strings.
        lines.append(line.expandtabs() if path.suffix.lower() == ".json" else line)
    content = _load("\n".join(lines), str(path))
    if content is not None and not isinstance(content, dict):
        raise InputError(f"{path} must hold keys and their values.")
    return content or {}


def read_value(text: str) -> Any:
    """What follows the `=` of a `--set`."""
    return _load(text, f"The value {text[:60]!r}")


def _load(text: str, source: str) -> Any:
    try:
        return deepcopy(_parsed(text))
    except _Refusal as error:
        raise InputError(f"{source} {error}") from None
    except yaml.MarkedYAMLError as error:
        faults = (error.context, error.context_mark), (error.problem, error.problem_mark)
        cause = ", ".join(what + (f" on line {mark.line + 1}" if mark else "") for what, mark in faults if what)
        raise InputError(f"{source} is not YAML: {cause}.") from error
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"{source} is not YAML: {' '.join(str(error).split())}") from error


@lru_cache(maxsize=16)
def _parsed(text: str) -> Any:
    """A run reads each of its configs several times, and the checks need YAML's slow loader."""
    return yaml.load(text, _Loader)


class _Refusal(Exception):
    """Well-formed YAML that is not accepted. The message goes on from the name of its source."""


class _Loader(yaml.SafeLoader):
    """Checks each node as it is composed, which is before any alias is expanded or mapping merged."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._depth = self._repeated = 0
        self._measures: dict[yaml.Node, tuple[int, int]] = {}
        """The characters and the levels of each finished node, with its aliases written out."""

    def resolve(self, kind: Any, value: Any, implicit: Any) -> str:
        """As in YAML 1.2, dates and yes, no, on and off are text. A setting that is a switch still takes them."""
        tag = super().resolve(kind, value, implicit)
        if kind is yaml.ScalarNode and implicit[0] and _EXPONENT.fullmatch(value):
            return _TAG + "float"
        is_text = tag == _TAG + "timestamp" or (tag == _TAG + "bool" and value.lower() not in ("true", "false"))
        return _TAG + "str" if is_text else tag

    def compose_node(self, parent: Any, index: Any) -> Any:
        is_alias, line = self.check_event(yaml.AliasEvent), self.peek_event().start_mark.line + 1
        self._require_depth(1, line)
        self._depth += 1
        node: Any = super().compose_node(parent, index)
        self._depth -= 1
        if not is_alias:
            self._measures[node] = self._measure(node)
            if isinstance(node, yaml.MappingNode):
                self._require_distinct_keys(node)
            return node
        if node not in self._measures:
            raise _Refusal(f"has an alias on line {line} within the value that it stands for.")
        characters, levels = self._measures[node]
        self._require_depth(levels, line)
        self._repeated += characters
        if self._repeated > MAX_REPEATED:
            raise _Refusal(f"has aliases that repeat over {MAX_REPEATED:,} characters by line {line}.")
        return node

    def _measure(self, node: yaml.Node) -> tuple[int, int]:
        if isinstance(node, yaml.ScalarNode):
            return len(node.value) + 1, 1
        children = (
            [child for pair in node.value for child in pair] if isinstance(node, yaml.MappingNode) else node.value
        )
        measures = [self._measures[child] for child in children]
        return 1 + sum(size for size, _ in measures), 1 + max((levels for _, levels in measures), default=0)

    def _require_depth(self, levels: int, line: int) -> None:
        if self._depth + levels > MAX_DEPTH:
            raise _Refusal(f"is nested over {MAX_DEPTH} levels deep on line {line}.")

    def _require_distinct_keys(self, mapping: yaml.MappingNode) -> None:
        first: dict[Any, yaml.Node] = {}
        for key, _ in mapping.value:
            if isinstance(key, yaml.ScalarNode) and key.tag != _TAG + "merge":
                if (name := self.construct_object(key)) in first:
                    lines = f"line {first[name].start_mark.line + 1} and line {key.start_mark.line + 1}"
                    raise _Refusal(f"has the key {key.value!r} twice, on {lines}. Join the two, or remove one.")
                first[name] = key
