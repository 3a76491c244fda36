"""`run.json`, the record of how a finished grammar was made."""

from pathlib import Path
from typing import Any

from vidgram.base.files import current, read_record
from vidgram.recipes.settings import RUN_VERSION

RUN = "run.json"
TEACHER_RUN = "teacher-run.json"
"""The record of a teacher that was scored by itself, with no grammar."""


def read_run(path: Path) -> dict[str, Any]:
    """A point of its curve has `nats_per_word` only where that is a likelihood, or for a model with z its bound."""
    run = read_record(current(path.parent, path.name), "run", RUN_VERSION)
    if run.get("teachers") and not run.get("remedies"):
        # The first release stored the focused objective under the likelihood's name.
        for point in run["curve"]:
            if "focused_nats_per_word" not in point:
                point["focused_nats_per_word"] = point.pop("nats_per_word")
    return run
