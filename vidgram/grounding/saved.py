"""A saved grounding model: `comma.safetensors` for the weights and `comma.json` for the rest."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn

from vidgram.errors import InputError
from vidgram.files import read_record, write_record
from vidgram.weights import write_weights

VERSION = 1
MODEL = "comma.json"
WEIGHTS = "comma.safetensors"


def save_model(folder: Path, kind: str, model: nn.Module, description: dict[str, Any]) -> None:
    write_weights(model, folder / WEIGHTS)
    write_record(folder / MODEL, kind, VERSION, description)


@contextmanager
def opened_model(folder: Path, kind: str) -> Iterator[tuple[dict[str, Any], dict[str, Tensor]]]:
    """The description and the weights. If they do not make a model in the block, the folder is damaged."""
    if not (folder / MODEL).is_file():
        raise InputError(f"{folder} holds no finished grounding model: there is no {MODEL} in it.")
    description = read_record(folder / MODEL, kind, VERSION)
    try:
        yield description, load_file(folder / WEIGHTS)
    except (SafetensorError, RuntimeError, KeyError, TypeError) as error:
        raise InputError(f"The model in {folder} is damaged: {' '.join(str(error).split())[:200]}") from error
