"""Knowing files and models by their content, without reading them again while their sizes and times stay."""

import hashlib
import json
import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from tqdm import tqdm

from vidgram.base.files import atomic, walk

_CLOCK_STEP = 2.0
"""Seconds. A file written this lately may be written again, and keep its times."""


def digest_of(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def file_digest(path: Path, algorithm: str = "sha256") -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest()


def git_blob_digest(path: Path) -> str:
    """The name under which Git stores the file: the SHA-1 of a header with its size, followed by its bytes."""
    header = f"blob {path.stat().st_size}\0".encode()
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.sha1(header)).hexdigest()


def file_digests(files: Sequence[Path], memory: Path | None = None) -> list[str]:
    """`memory` is a file in which the digests are kept for the next call."""
    known, kept, digests = recall(memory), {}, []
    for file in tqdm(files, "Reading what is new", unit=" files", delay=5, disable=None):
        state, settled = _state(file)
        former, digest = known.get(str(file), (None, None))
        digests.append(digest if former == state else file_digest(file))
        if settled:
            kept[str(file)] = [state, digests[-1]]
    if memory and kept != known:
        keep(memory, kept)
    return digests


def remembered(files: Sequence[Path | os.DirEntry], compute: Callable[[], Any], memory: Path) -> Any:
    """What `compute` gives, which is JSON. It is called only if one of `files` has changed, come or gone."""
    states = {os.fspath(file): _state(file) for file in files}
    signature = digest_of({name: state for name, (state, _) in states.items()})
    if signature in (known := recall(memory)):
        return known[signature]
    value = compute()
    if all(settled for _, settled in states.values()):
        keep(memory, {signature: value})
    return value


def model_files(path: Path) -> list[tuple[str, Path]]:
    """The files of a model's folder, with their names in it, or its one file."""
    if path.is_dir():
        return [(name, path / name) for name, entry in walk(path) if entry.is_file() and not name.endswith(".md")]
    return [("", path)] if path.exists() else []


def model_digest(name: str) -> str | None:
    """Of a file or folder, or else the revision of a hub's model. None if the hub's cache does not hold it."""
    if files := model_files(Path(name)):
        return digest_of([(name, file_digest(file)) for name, file in files])
    return snapshot.name if (snapshot := hub_snapshot(name)) else None


def is_older(name: str, date: float) -> bool:
    """Whether a model was already what it is now at this date, as far as dates tell."""
    if files := model_files(Path(name)):
        return all(file.stat().st_mtime <= date for _, file in files)
    snapshot = hub_snapshot(name)
    # A cache that was emptied and filled again is no sign of a new revision. One beside another is.
    return not snapshot or len([*snapshot.parent.iterdir()]) == 1 or (snapshot / "config.json").lstat().st_mtime <= date


def hub_snapshot(name: str) -> Path | None:
    """The folder of the revision that the Hugging Face cache serves. The network is not asked."""
    from huggingface_hub import try_to_load_from_cache
    from huggingface_hub.errors import HFValidationError

    with suppress(HFValidationError):
        if isinstance(config := try_to_load_from_cache(name, "config.json"), str):
            return Path(config).parent
    return None


def settle_revision(name: str) -> None:
    """Fetch a hub model's config if the cache lacks it, so that a job knows the revision before it saves any work."""
    from huggingface_hub import hf_hub_download

    if not hub_snapshot(name):
        # Loading the model reports any fault.
        with suppress(Exception):
            hf_hub_download(name, "config.json")


def _state(file: Path | os.DirEntry) -> tuple[list[int], bool]:
    """The size and times, and whether they are old enough to trust. No program can set the second time back."""
    status = file.stat()
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns], time.time() - status.st_ctime > _CLOCK_STEP


def recall(memory: Path | None) -> dict[str, Any]:
    """What `keep` wrote. Empty if the file is absent or damaged."""
    with suppress(OSError, ValueError):
        return json.loads(memory.read_bytes()) if memory else {}
    return {}


def keep(memory: Path, known: dict[str, Any]) -> None:
    """Write a file of the cache. It only saves time, so a full disk is no fault."""
    with suppress(OSError), atomic(memory) as partial:
        partial.write_text(json.dumps(known), encoding="ascii")
