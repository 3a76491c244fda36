"""Learn grammar from narrated video."""

from collections.abc import Iterable, Sequence
from os import PathLike, environ
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vidgram.base import collector
from vidgram.base.platforms import refuse_windows
from vidgram.base.version import __version__

if TYPE_CHECKING:
    from vidgram.grammar.parser import Parser

__all__ = ["__version__", "load", "snakefile", "train"]

# Torch's idle threads otherwise spin for so long that one busy program can make a step twenty times as slow.
environ.setdefault("GOMP_SPINCOUNT", "3000")

if collector.IS_JOB in environ:
    collector.collect_rarely()
    if collector.ONLY_CPU in environ:
        environ["CUDA_VISIBLE_DEVICES"] = ""


def load(
    folder: str | PathLike[str] | Iterable[str | PathLike[str]],
    *,
    names: bool | str | PathLike[str] = False,
    device: str = "auto",
    precision: str = "auto",
    allow_code: bool | str = False,
) -> "Parser":
    """The parser of a grammar, or of several as one ensemble.

    Args:
        folder: the grammar's folder, its name on Hugging Face, or "en" for the package's English grammar.
            Several of these parse by the mean of their span marginals, with the labels and names of the first.
        names: whether trees and tables say NP and DT in place of N47 and T127, or a file of such names.
        allow_code: for a grammar of a user's own family: true, or the family's name.
    """
    from vidgram.base.errors import InputError
    from vidgram.grammar.cautions import UnknownWords, warn_of_little_text
    from vidgram.grammar.ensemble import Ensemble
    from vidgram.grammar.names import read_names
    from vidgram.grammar.parser import load_parser
    from vidgram.grammar.saved import find
    from vidgram.neural.hardware import choose

    given = [folder] if isinstance(folder, str | PathLike) else list(folder)
    if not given:
        raise InputError("The list of grammars is empty.")
    paths = [find(one) if isinstance(one, str) else Path(one) for one in given]
    members = [load_parser(path, choose(device, precision), allow_code) for path in paths]
    parser = members[0] if len(members) == 1 else Ensemble(members, list(map(str, given)))
    parser.unknown_words = UnknownWords(parser.knows, parser.language)
    if names:
        parser.names = read_names(paths[0], None if names is True else Path(names))
    for path in paths:
        warn_of_little_text(path)
    return parser


def snakefile() -> str:
    """The path of vidgram's Snakefile, for a workflow that has it as a module."""
    from vidgram.study.layers import workflow_folder

    return str(workflow_folder() / "Snakefile")


def train(
    sentences: str | PathLike[str] | Iterable[str | Sequence[str]],
    output: str | PathLike[str],
    *,
    seed: int = 1110,
    language: str | None = None,
    tokenized: bool = False,
    force: bool = False,
    device: str = "auto",
    precision: str = "auto",
    **settings: Any,
) -> "Parser":
    """Do what `vidgram train` does, and return the new grammar's parser.

    Args:
        sentences: a file of text, harvested sentences or trees, or lines of text, or lists of words.
        settings: keys of a config's `training`, such as `recipe="released"` or `start_from="old-grammar"`.
    """
    refuse_windows("vidgram.train")

    from pydantic_core import to_jsonable_python

    from vidgram.neural.compute import ComputeSettings
    from vidgram.recipes.text import train_on_text

    source = Path(sentences) if isinstance(sentences, str | PathLike) else sentences
    compute, given = ComputeSettings.check({"device": device, "precision": precision}), to_jsonable_python(settings)
    train_on_text(
        source, Path(output), given, compute, seed=seed, language=language, tokenized=tokenized, replace=force
    )
    return load(output, device=device, precision=precision, allow_code=given.get("grammar", {}).get("family", False))
