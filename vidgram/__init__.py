"""Learn grammar from narrated video."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from vidgram.grammar.parser import Parser

__version__ = "0.1.0"


def load(folder: str | PathLike[str], *, device: str = "auto", precision: str = "auto") -> "Parser":
    """The parser of a trained grammar."""
    from vidgram.grammar.parser import Parser
    from vidgram.grammar.saved import load_grammar
    from vidgram.hardware import choose

    grammar, vocabulary, language, decoder = load_grammar(Path(folder))
    return Parser(grammar, vocabulary, language, choose(device, precision), decoder)
