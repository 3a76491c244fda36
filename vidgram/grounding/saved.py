"""A saved grounding model: `comma.safetensors` for the weights and `comma.json` for the rest."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn

from vidgram.base.digests import file_digest
from vidgram.base.errors import InputError
from vidgram.base.files import current, read_record, write_record
from vidgram.neural.weights import write_weights

VERSION = 1
MODEL = "comma.json"
WEIGHTS = "comma.safetensors"


def save_model(folder: Path, kind: str, model: nn.Module, description: dict[str, Any]) -> None:
    """To replace an older model whole, `folder` is one that `swap_files` gives."""
    write_weights(model, folder / WEIGHTS)
    write_record(folder / MODEL, kind, VERSION, description | {"digests": _digests(folder / WEIGHTS, description)})


@contextmanager
def opened_model(folder: Path, kind: str) -> Iterator[tuple[dict[str, Any], dict[str, Tensor]]]:
    """The description and the weights. If they do not make a model in the block, the folder is damaged."""
    record, weights = current(folder, MODEL), current(folder, WEIGHTS)
    if not record.is_file():
        raise InputError(f"{folder} holds no finished grounding model: there is no {MODEL} in it.")
    description = read_record(record, kind, VERSION)
    try:
        # Models of the first release have no digests.
        if (stored := description.pop("digests", None)) is not None:
            for part, digest in _digests(weights, description).items():
                if stored[part] != digest:
                    raise InputError(f"The model in {folder} is damaged: its {part} are not those that were saved.")
        yield description, load_file(weights)
    except (SafetensorError, RuntimeError, KeyError, TypeError) as error:
        raise InputError(f"The model in {folder} is damaged: {' '.join(str(error).split())[:200]}") from error


def _digests(weights: Path, description: dict[str, Any]) -> dict[str, str]:
    """Of what could change and still load. The rest of the description may be edited, such as an encoder's path."""
    words = json.dumps(description.get("dictionary", [])).encode()
    return {"weights": file_digest(weights), "words": hashlib.sha256(words).hexdigest()}
