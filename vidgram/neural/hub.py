"""The one way in for Hugging Face models: by name or from a folder, whole, and without running their code."""

import pickle
import re
import sys
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import torch
import transformers
from huggingface_hub import snapshot_download
from safetensors import SafetensorError

from vidgram.base.errors import InputError

_CHOOSES_CODE = re.compile("^_|implementation|kernel(?!_size)|quantization|auto_map")


def load_network(
    name: str,
    architecture: Any,
    role: str,
    *,
    unused: Collection[str] = (),
    dtype: torch.dtype | str = torch.float32,
    **configuration: Any,
) -> Any:
    """The model `name`, built by a class such as `AutoModel`. Messages call it `role`, such as "a punctuator".

    transformers fills absent weights with random numbers, which would pass for pretrained ones. So every weight
    must be in the checkpoint, but for those of the model's `unused` children.
    """
    with _loading(name, role):
        model, report = architecture.from_pretrained(
            name,
            dtype=dtype,
            trust_remote_code=False,
            output_loading_info=True,
            ignore_mismatched_sizes=True,
            **configuration,
        )

    def is_needed(key: str) -> bool:
        child = key.partition(".")[0]
        # Older checkpoints have no batch counters, which only training reads.
        return not (child in unused or key.endswith("num_batches_tracked"))

    # Version 5 gives the two shapes beside each name.
    misshapen = (entry if isinstance(entry, str) else entry[0] for entry in report["mismatched_keys"])
    for fault, keys in (("lacks weights", report["missing_keys"]), ("has the wrong shape for weights", misshapen)):
        if key := min(filter(is_needed, keys), default=None):
            raise InputError(f"{name} cannot be loaded as {role}: it {fault} that are needed, such as {key}.")
    return model


def load_preprocessor(name: str, kind: Any, role: str, **options: Any) -> Any:
    """The model's tokenizer, image processor or the like, built by a class such as `AutoTokenizer`."""
    with _loading(name, role):
        preprocessor = kind.from_pretrained(name, trust_remote_code=False, **options)
    # Without its files a tokenizer still loads, and reads every word as unknown.
    tokenizer = getattr(preprocessor, "tokenizer", preprocessor)
    if isinstance(tokenizer, transformers.PreTrainedTokenizerBase) and not _knows_words(tokenizer):
        raise InputError(f"{name} cannot be loaded as {role}: it lacks its tokenizer's files, such as tokenizer.json.")
    return preprocessor


def load_fast_tokenizer(name: str, role: str) -> Any:
    """The model's tokenizer as the library `tokenizers` has it, which tells the characters of each token."""
    # The own class of a model such as SigLIP needs SentencePiece, but its tokenizer.json needs no class.
    with suppress(ImportError, AttributeError):
        return load_preprocessor(name, transformers.AutoTokenizer, role).backend_tokenizer
    return load_preprocessor(name, transformers.PreTrainedTokenizerFast, role).backend_tokenizer


def rebuild_network(
    name: str, architecture: str, role: str, config: Mapping[str, Any], weights: Mapping[str, torch.Tensor]
) -> Any:
    """A network in float32 that can give its attention, from a stored copy of the model `name`.

    Args:
        architecture: the name of one of transformers' own classes.
    """
    kind: Any = getattr(transformers, architecture, None)
    is_model = isinstance(kind, type) and issubclass(kind, transformers.PreTrainedModel)
    if not is_model:
        raise InputError(f"{name} cannot be loaded as {role}: transformers has no model {architecture}.")
    # Some keys choose kernels, which transformers would download and run.
    plain = {key: value for key, value in config.items() if not _CHOOSES_CODE.search(key)}
    with _reporting(name, role), torch.random.fork_rng([]):
        network, report = kind.from_pretrained(
            None,
            config=kind.config_class.from_dict(plain),
            state_dict=dict(weights),
            dtype=torch.float32,
            attn_implementation="eager",
            output_loading_info=True,
        )
    if report["missing_keys"]:
        raise InputError(f"{name} cannot be loaded as {role}: it lacks weights, such as {min(report['missing_keys'])}.")
    return network.eval().requires_grad_(False)


def fetch_files(name: str, files: Collection[str], role: str) -> Path:
    """The folder in the cache with those of these files that the model `name` has. No other file is downloaded."""
    with _loading(name, role):
        return Path(snapshot_download(name, allow_patterns=list(files)))


def _knows_words(tokenizer: Any) -> bool:
    marks = {*tokenizer.all_special_tokens, *tokenizer.get_added_vocab()}
    return any(token not in marks and any(map(str.isalnum, token)) for token in tokenizer.get_vocab())


@contextmanager
def _loading(name: str, role: str) -> Iterator[None]:
    if not Path(name).is_dir() and (name.startswith((".", "/", "~")) or name.count("/") > 1):
        raise InputError(f"{name} cannot be loaded as {role}: that folder does not exist.")
    with _reporting(name, role):
        yield


@contextmanager
def _reporting(name: str, role: str) -> Iterator[None]:
    """Turn a failure into an `InputError`, and keep transformers' own reports out of logs."""
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()
    if not sys.stderr.isatty():
        transformers.logging.disable_progress_bar()
    try:
        yield
    except (OSError, ValueError, RuntimeError, EOFError, SafetensorError, pickle.UnpicklingError) as error:
        cause = str(error).strip().partition("\n")[0] or "a file of it is cut short."
        raise InputError(f"{name} cannot be loaded as {role}: {cause}") from error
    finally:
        transformers.logging.set_verbosity(verbosity)
