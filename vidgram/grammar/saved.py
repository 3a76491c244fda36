"""A saved grammar: `grammar.safetensors` for the weights and `grammar.json` for the rest."""

import hashlib
import json
import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from vidgram.base.errors import InputError
from vidgram.base.files import current, read_record, write_record
from vidgram.base.plugins import is_users
from vidgram.base.run_files import GRAMMAR, RUN, WEIGHTS
from vidgram.grammar.family import Family, new_grammar
from vidgram.grammar.probe import ProbedEncoder
from vidgram.grammar.settings import GrammarSettings
from vidgram.neural.hardware import Hardware
from vidgram.neural.shapes import shapes_only
from vidgram.neural.weights import write_weights
from vidgram.text.vocabulary import Vocabulary

VERSION = 1
PROBE = "probe."
"""Among the weights, the names of those of an encoder and its probe begin so."""
NAMES = "names.tsv"
FILES = (GRAMMAR, WEIGHTS, NAMES, RUN, "NOTICE")
"""What a copy of a grammar holds of its folder. None of it is code."""
PACKAGED = {"en": Path(__file__).with_name("english")}

log = logging.getLogger(__name__)


def locate(name: str) -> Path:
    """A grammar's folder. The name of one that comes with the package gives way to a user's run of that name."""
    if name not in PACKAGED or current(Path(name), GRAMMAR).exists() or any(Path(name).glob("*.safetensors")):
        return Path(name)
    return PACKAGED[name]


def find(name: str) -> Path:
    """`locate`, or for a Hugging Face name the folder in its cache, to which the grammar is downloaded if need be."""
    if not is_hub_name(name):
        return locate(name)
    from vidgram.neural.hub import fetch_files

    log.info("There is no folder %s, so it is taken for a name on Hugging Face.", name)
    return fetch_files(name, FILES, "a grammar from Hugging Face")


def is_hub_name(name: str) -> bool:
    """Whether this is `owner/name`. If `owner` is a folder here, it is a path, so a typing error downloads nothing."""
    return bool(re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name, re.ASCII)) and not Path(name).parent.exists()


def save_grammar(
    folder: Path,
    grammar: Family,
    vocabulary: Vocabulary,
    language: str,
    decoder: str = "viterbi",
    encoder: ProbedEncoder | None = None,
) -> None:
    probe, tensors = encoder.stored() if encoder else (None, {})
    write_weights(grammar, folder / WEIGHTS, {PROBE + name: tensor for name, tensor in tensors.items()})
    content: dict[str, object] = {
        "settings": grammar.settings.model_dump(),
        "language": language,
        "decoder": decoder,
        "words": vocabulary.words,
    }
    if probe:
        content["probe"] = probe
    content |= {"embedding_width": grammar.embedding_width, "digest": _digest(folder / WEIGHTS, vocabulary)}
    write_record(folder / GRAMMAR, "grammar", VERSION, content)


@dataclass(frozen=True)
class Description:
    """All of a saved grammar but its weights. Reading it imports no family."""

    settings: GrammarSettings
    vocabulary: Vocabulary
    language: str
    decoder: str
    embedding_width: int
    digest: str
    probe: dict[str, Any] | None = None
    """What `ProbedEncoder.stored` said, if the grammar has an encoder."""


def read_description(folder: Path) -> Description:
    if not current(folder, GRAMMAR).is_file():
        raise InputError(f"{folder} holds no finished grammar: there is no {GRAMMAR} in it.")
    record = read_record(current(folder, GRAMMAR), "grammar", VERSION)
    with _whole(folder):
        settings, vocabulary = GrammarSettings(**record["settings"]), Vocabulary(record["words"])
        digest = _digest(current(folder, WEIGHTS), vocabulary)
        # The first release stored no digest.
        if record.get("digest", digest) != digest:
            raise ValueError("its weights or its list of words are not those that were saved")
        language, decoder, width = record["language"], record["decoder"], record["embedding_width"]
        return Description(settings, vocabulary, language, decoder, width, digest, record.get("probe"))


def load_grammar(folder: Path, allow_code: bool | str = False) -> tuple[Family, Description]:
    """A user's own family is imported only if `allow_code` is its name, or true."""
    saved = read_description(folder)
    family = saved.settings.family
    if is_users(family) and allow_code not in (True, family):
        raise InputError(
            f"The grammar in {folder} is of the family {family}, and loading it would run that code. "
            "If you trust it, add --allow-code, or in Python allow_code=True."
        )
    # Our own families skip drawing weights that the saved ones replace. A user's may hold other tensors too.
    with _whole(folder), torch.random.fork_rng(devices=[]):
        with torch.device("cpu") if is_users(family) else shapes_only():
            grammar = new_grammar(len(saved.vocabulary), saved.settings, saved.embedding_width)
        grammar.load_state_dict(_tensors(folder, saved)[0], assign=True)
    return grammar.eval().requires_grad_(False), saved


def load_encoder(folder: Path, saved: Description, hardware: Hardware) -> ProbedEncoder | None:
    """The encoder and probe that a grammar of the recipe `pretrained` parses with."""
    if not saved.probe:
        return None
    with _whole(folder):
        return ProbedEncoder.from_stored(saved.probe, _tensors(folder, saved)[1], hardware)


def _tensors(folder: Path, saved: Description) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
    """The grammar's own tensors, and those of its encoder and probe."""
    own = load_file(current(folder, WEIGHTS))
    others = [name for name in own if saved.probe and name.startswith(PROBE)]
    return own, {name.removeprefix(PROBE): own.pop(name) for name in others}


@contextmanager
def _whole(folder: Path) -> Iterator[None]:
    try:
        yield
    except (SafetensorError, RuntimeError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"The grammar in {folder} is damaged: {' '.join(str(error).split())[:200]}") from error


def _digest(weights: Path, vocabulary: Vocabulary) -> str:
    """Of both together, since a row of the weights means nothing without its word."""
    with weights.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256")
    digest.update(json.dumps(vocabulary.words).encode())
    return digest.hexdigest()
