"""A saved grammar: `grammar.safetensors` for the weights and `grammar.json` for the rest."""

import hashlib
import json
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file

from vidgram.corpus.vocabulary import Vocabulary
from vidgram.errors import InputError
from vidgram.files import read_record, write_record
from vidgram.grammar.compound import CompoundPCFG
from vidgram.grammar.settings import GrammarSettings
from vidgram.swap import current
from vidgram.weights import write_weights

VERSION = 1
GRAMMAR = "grammar.json"
WEIGHTS = "grammar.safetensors"


def save_grammar(
    folder: Path, grammar: CompoundPCFG, vocabulary: Vocabulary, language: str, decoder: str = "viterbi"
) -> None:
    write_weights(grammar, folder / WEIGHTS)
    content: dict[str, object] = {
        "settings": grammar.settings.model_dump(),
        "language": language,
        "decoder": decoder,
        "words": vocabulary.words,
    }
    content |= {"embedding_width": grammar.embedding_width, "digest": _digest(folder / WEIGHTS, vocabulary)}
    write_record(folder / GRAMMAR, "grammar", VERSION, content)


def load_grammar(folder: Path) -> tuple[CompoundPCFG, Vocabulary, str, str]:
    """The networks, the vocabulary, the language of its tokenizer, and its own decoder."""
    description, weights = current(folder, GRAMMAR), current(folder, WEIGHTS)
    if not description.is_file():
        raise InputError(f"{folder} holds no finished grammar: there is no {GRAMMAR} in it.")
    record = read_record(description, "grammar", VERSION)
    try:
        vocabulary, language, decoder = Vocabulary(record["words"]), record["language"], record["decoder"]
        # The first release stored no digest.
        if "digest" in record and record["digest"] != _digest(weights, vocabulary):
            raise ValueError("its weights or its list of words are not those that were saved")
        with torch.device("meta"):
            grammar = CompoundPCFG(len(vocabulary), GrammarSettings(**record["settings"]), record["embedding_width"])
        grammar.load_state_dict(load_file(weights), assign=True)
    except (SafetensorError, RuntimeError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"The grammar in {folder} is damaged: {' '.join(str(error).split())[:200]}") from error
    return grammar.eval().requires_grad_(False), vocabulary, language, decoder


def _digest(weights: Path, vocabulary: Vocabulary) -> str:
    """Of both together, since a row of the weights means nothing without its word."""
    with weights.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256")
    digest.update(json.dumps(vocabulary.words).encode())
    return digest.hexdigest()
