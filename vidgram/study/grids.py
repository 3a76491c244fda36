"""A system with a `grid` stands for one system at each combination of the grid's values."""

import json
import math
import re
from collections.abc import Iterator, Mapping
from itertools import product
from typing import Any

from vidgram.base.digests import digest_of
from vidgram.base.settings import overlay
from vidgram.report.ordering import as_number, value_order

MAX_SYSTEMS = 1000
"""The most systems that one grid may stand for."""

_DECODING = ("decoder", "right_edge_bonus")
_OWN_KEYS = ("model", "encoders", "span_encoder", "video_head", "similarity", "projection", "training", *_DECODING)
_CHOICES = ("experiments", "tables", "figures", "tree_figures", "differences", "page")
_SLUG = 24

Entry = dict[str, Any]
Members = Mapping[str, list[str]]


def expand_grids(config: dict[str, Any]) -> dict[str, Any]:
    """The config as written, with each grid's systems in its place. What is malformed is left for the schema."""
    if not isinstance(written := config["systems"], dict):
        return config
    systems: dict[str, Any] = {}
    members: dict[str, list[str]] = {}

    def add(name: str, entry: Any, origin: str) -> None:
        if name != origin and (name in written or systems.get(name, entry) != entry):
            raise ValueError(f"systems.{origin}.grid gives a system the name {name}, which another has")
        systems[name] = entry

    def lender_of(entry: Any) -> str:
        return str(entry.get("grammar_of") or "") if isinstance(entry, dict) else ""

    # A system that borrows the grammars of a grid is a grid too, so the lenders come first.
    for name, entry in sorted(written.items(), key=lambda item: bool(lender_of(item[1]))):
        if not isinstance(entry, dict) or not (entry.get("grid") or lender_of(entry) in members):
            systems[name] = entry
            continue
        members[name] = []
        lenders = dict.fromkeys(lender_of(systems[other]) or other for other in members.get(lender_of(entry), ()))
        for lender, point in product(lenders or [""], _points(name, entry.get("grid") or {})):
            trained = {key: value for key, value in point.items() if key not in _DECODING}
            if lender:
                inherited = systems[lender].get("point", {}).get("values", {})
                member = _member(name, entry | {"grammar_of": lender}, point, inherited)
            elif trained == point or lender_of(entry):
                member = _member(name, entry, point)
            else:
                # Decoding trains nothing, so systems that differ only in it share one grammar.
                plain = {key: value for key, value in entry.items() if key not in _DECODING}
                shared = _member(name, plain, trained)
                add(*shared, name)
                borrower = {key: value for key, value in entry.items() if key in ("label", *_DECODING)}
                decoding = {key: value for key, value in point.items() if key in _DECODING}
                member = _member(name, borrower | {"grammar_of": shared[0]}, decoding, trained)
            add(*member, name)
            members[name].append(member[0])
    chosen = {key: _naming_members(config[key], members) for key in _CHOICES if key in config and members}
    return config | chosen | {"systems": systems}


def _points(name: str, grid: Any) -> Iterator[Entry]:
    """Every combination, in numeric order. The first key changes most slowly."""
    place = f"systems.{name}.grid"
    if not isinstance(grid, dict):
        raise ValueError(f"{place} must give each setting its values, as in {{grammar.nonterminals: [5, 10]}}")
    for key, values in grid.items():
        if not (isinstance(key, str) and isinstance(values, list | tuple) and values):
            raise ValueError(f"{place}.{key} must be a list of values. Write a nested key as grammar.nonterminals")
        if len({_slug(value) for value in values}) < len(values):
            raise ValueError(f"{place}.{key} has a value twice")
    if (count := math.prod(map(len, grid.values()))) > MAX_SYSTEMS:
        raise ValueError(f"{place} gives {count:,} systems, and the limit is {MAX_SYSTEMS:,}")
    for values in product(*(sorted(values, key=value_order) for values in grid.values())):
        yield dict(zip(grid, values, strict=True))


def _member(name: str, entry: Entry, point: Entry, inherited: Entry | None = None) -> tuple[str, Entry]:
    """The name and entry of one system of a grid. The name depends on its own values alone, so a grid can grow."""
    entry = {key: value for key, value in entry.items() if key != "grid"}
    for key, value in point.items():
        path = key.split(".")
        entry = _with(entry, path if path[0] in _OWN_KEYS else ["training", *path], value)
    if not (values := (inherited or {}) | point):
        return name, entry
    short = _short_keys(list(values))
    if isinstance(label := entry.get("label"), str):
        shown = (f"{short[key].replace('_', ' ').replace('.', ' ')} {_text(value)}" for key, value in values.items())
        entry["label"] = f"{label} ({', '.join(shown)})"
    parts = sorted(f"{_slug(short[key])}-{_slug(value)}" for key, value in values.items())
    return ".".join([str(name), *parts]), entry | {"point": {"grid": name, "values": values}}


def _with(entry: Any, path: list[str], value: Any) -> Any:
    if not path:
        return overlay(entry, value) if isinstance(entry, dict) and isinstance(value, dict) else value
    # A teacher or an objective may be written as its kind alone.
    if not isinstance(entry, dict):
        entry = {"kind": entry} if isinstance(entry, str) else {}
    return entry | {path[0]: _with(entry.get(path[0]), path[1:], value)}


def _short_keys(keys: list[str]) -> dict[str, str]:
    """The last word of each, or all of it where that says too little."""
    short = {key: ".".join(key.split(".")[-2 if key.endswith((".weight", ".kind")) else -1 :]) for key in keys}
    return {key: text if list(short.values()).count(text) == 1 else key for key, text in short.items()}


def _text(value: Any) -> str:
    if (number := as_number(value)) is not None:
        return f"{number:.15g}"
    if isinstance(value, list | tuple) and value:
        return " + ".join(map(_text, value))
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, sort_keys=True, default=str)


def _slug(value: Any) -> str:
    """Part of a folder's name. Different values get different ones, even on a disk that ignores capitals."""
    text = _text(value)
    slug = re.sub(r"[^a-z0-9_.-]+", "_", text.lower())[:_SLUG].rstrip(".")
    return slug if slug == text else f"{slug.strip('_')}_{digest_of(text)[:6]}"


def _naming_members(choice: Any, members: Members) -> Any:
    """A part of the config that chooses systems, with a grid's name replaced by those of its systems."""

    def names(name: Any) -> list[Any]:
        return members.get(name, [name]) if isinstance(name, str) else [name]

    def copies(item: Any) -> list[Any]:
        if isinstance(item, dict) and "system" in item:
            return [item | {"system": name} for name in names(item["system"])]
        if isinstance(item, dict) and {"of", "less"} <= item.keys():
            pairs = list(product(copies(item["of"]), copies(item["less"])))
            return [item | {"of": of, "less": less} for of, less in pairs if of != less or len(pairs) == 1]
        return [_naming_members(item, members)]

    if isinstance(choice, list | tuple):
        return [copy for item in choice for copy in copies(item)]
    if not isinstance(choice, dict):
        return choice
    return {
        key: [member for name in value for member in names(name)]
        if key in ("systems", "in_domain") and isinstance(value, list | tuple)
        else _naming_members(value, members)
        for key, value in choice.items()
    }
