"""Sentences that a user hands to a command: a sentences file, or plain text with one a line."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from vidgram.base.errors import InputError
from vidgram.text.sentences import Sentence, parse_sentence
from vidgram.text.tokens import tokenize


def sentences_of(lines: Iterable[str], path: Path, language: str, *, tokenized: bool = False) -> Iterator[Sentence]:
    """One sentence for each line of `path`, an empty one too. With `tokenized`, lines are only split at spaces."""
    is_json = True if path.name.lower().removesuffix(".gz").endswith(".jsonl") else None
    count = 0
    for number, line in enumerate(lines, 1):
        place, line = f"{path}, line {number}", line.strip()
        if "\0" in line:
            raise InputError(f"{place} holds a NUL character. Save the file as UTF-8 text.")
        if is_json is None and line:
            is_json = line.startswith("{") and line[1:].lstrip().startswith('"')
        if is_json and line:
            sentence = parse_sentence(line, place)
        else:
            sentence = Sentence(place, "", None, None, tuple(line.split() if tokenized else tokenize(line, language)))
        # A dataset sorts one video's sentences in memory, so a sentence without a video counts as its own.
        count += bool(sentence.words)
        yield replace(sentence, video=sentence.video or str(count))
