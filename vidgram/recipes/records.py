"""`run.json`, the record of how a finished grammar was made."""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

from vidgram.base.errors import InputError
from vidgram.base.files import current, read_record
from vidgram.base.run_files import CHECKPOINT, RUN
from vidgram.recipes.settings import RECIPES, RUN_VERSION

TEACHER_RUN = "teacher-run.json"
"""The record of a teacher that was scored by itself, with no grammar."""
RETRIEVAL_RANKS = {"retrieval_at_1": 1, "retrieval_at_5": 5, "retrieval_at_10": 10}
"""The keys of a matcher's held-out retrieval, and among how many best clips each asks for the right one."""


def in_edition_of(folders: Iterable[Path], given: Mapping[str, Any], peers: Iterable[Path] = ()) -> dict[str, Any]:
    """The `given` settings, held to edition 1 if they name none and that of their recipe began a run in a folder.

    If the folders have no run of the recipe, the folders of its `peers` decide.
    """
    recipe = given.get("recipe", "released")
    editions = _editions(folders, recipe) or _editions(peers, recipe)
    return {"edition": 1, **given} if 1 in editions else dict(given)


def _editions(folders: Iterable[Path], recipe: str) -> set[int]:
    found = set()
    for folder in folders:
        with suppress(InputError, OSError, SafetensorError, AttributeError, KeyError, TypeError, ValueError):
            settings = _stored_settings(folder)
            if settings["recipe"] == recipe and not RECIPES[recipe].is_for_other_family(settings.get("grammar")):
                found.add(settings.get("edition", 1))
    return found


def _stored_settings(folder: Path) -> dict[str, Any]:
    """The settings of the run in a folder, finished or not."""
    if current(folder, RUN).exists():
        return read_record(current(folder, RUN), "run", RUN_VERSION)["settings"]
    with safe_open(folder / CHECKPOINT, "np") as file:
        identity = file.metadata().get("identity")
    # A checkpoint of the first release has only a digest. Of its recipes, `released` alone has changed since.
    return json.loads(identity)["settings"] if identity else {"recipe": "released"}


def read_run(path: Path) -> dict[str, Any]:
    """A point of its curve has `nats_per_word` only where that is a likelihood, or for a model with z its bound."""
    run = read_record(current(path.parent, path.name), "run", RUN_VERSION)
    if run.get("teachers") and not run.get("remedies"):
        # The first release stored the focused objective under the likelihood's name.
        for point in run["curve"]:
            if "focused_nats_per_word" not in point:
                point["focused_nats_per_word"] = point.pop("nats_per_word")
    return run
