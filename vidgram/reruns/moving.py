"""Some results name the files that they were made from. When those move, the names follow."""

import json
from typing import Any

from vidgram.base.files import atomic, parse_json
from vidgram.reruns.receipt import Fingerprints
from vidgram.reruns.step import Step

_PATH_KEYS = ("file", "weights", "vectors", "dictionary", "language_model", "encoder")


def follow_moves(step: Step, former: Fingerprints, now: Fingerprints) -> None:
    """Rewrite the paths in the JSON files of a result whose inputs have the same content in another place."""
    moves = {
        old: new
        for role, entries in now.items()
        for before, after in zip(former[role], entries, strict=True)
        for old, new in zip(before.places, after.places, strict=False)
        if old != new
    }
    for file in (file for file in step.files().values() if file.suffix == ".json") if moves else ():
        record = parse_json(file.read_bytes(), str(file))
        moved = _moved(record, moves)
        if moved != record:
            with atomic(file) as partial:
                partial.write_text(json.dumps(moved, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")


def _moved(value: Any, moves: dict[str, str], key: str = "") -> Any:
    if isinstance(value, dict):
        return {key: _moved(item, moves, key) for key, item in value.items()}
    if isinstance(value, list):
        return [_moved(item, moves) for item in value]
    for old, new in moves.items() if key in _PATH_KEYS and isinstance(value, str) else ():
        if value == old or value.startswith(f"{old}/"):
            return new + value.removeprefix(old)
    return value
