"""Sentences that a user hands to a command: a sentences file, or plain text with one a line."""

from collections.abc import Iterator
from pathlib import Path

from vidgram.corpus.sentences import Sentence, parse_sentence
from vidgram.corpus.tokens import tokenize
from vidgram.errors import InputError
from vidgram.files import read_lines


def read_text(path: Path, language: str, *, tokenized: bool = False) -> Iterator[Sentence]:
    """One sentence for each line, an empty one too. With `tokenized`, plain lines are only split at spaces."""
    is_json = True if path.suffix.lower() == ".jsonl" else None
    for number, line in enumerate(read_lines(path), 1):
        place, line = f"{path}, line {number}", line.strip()
        if "\0" in line:
            raise InputError(f"{place} holds a NUL character. Save the file as UTF-8 text.")
        if is_json is None and line:
            is_json = line.startswith("{") and line[1:].lstrip().startswith('"')
        if is_json and line:
            yield parse_sentence(line, place)
        else:
            words = line.split() if tokenized else tokenize(line, language)
            yield Sentence(place, "", None, None, tuple(words))
