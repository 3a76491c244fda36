"""Warnings about trees that mean little. A grammar gives a tree to any words, whatever it knows of them."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from pathlib import Path

from vidgram.base.errors import InputError
from vidgram.base.files import current, read_record
from vidgram.base.run_files import RUN

FEW_SENTENCES = 300
"""On fewer, the default recipe fell far below right-branching trees on development captions."""

_USUAL_SHARE, _MARGIN = 0.4, 1.5
"""Text is strange if its unknown words pass this share by this many, so a short line of rare words is not."""
_STRETCH = 200
"""The words after which a count begins again, so that much known text cannot hide what follows it."""

log = logging.getLogger(__name__)


def warn_of_little_text(folder: Path) -> None:
    """Warn if the record beside a grammar shows far too little text. One trained further has seen other text too."""
    try:
        run = read_record(current(folder, RUN), "run", 1)
        sentences = run["sentences"] - run.get("too_long", 0)
        is_little = sentences < FEW_SENTENCES and not run["settings"].get("start_from")
    except (OSError, InputError, KeyError, TypeError):
        return  # A grammar is whole without this record.
    if is_little:
        log.warning(
            "This grammar learned from only %d sentence%s, far too little text, so expect its trees to be "
            "arbitrary. A grammar needs 1,000 sentences or more.",
            *(sentences, "" if sentences == 1 else "s"),
        )


class UnknownWords:
    """Counts the words that a grammar does not know, and warns once when a stretch of text has many."""

    def __init__(self, knows: Callable[[str], bool], language: str) -> None:
        self._knows, self.language = knows, language
        self.words = self.unknown = 0
        self._stretch_start = 0, 0
        self._warned_at: int | None = None

    def count(self, sentences: Iterable[Sequence[str]]) -> None:
        """Numbers and punctuation belong to no language, and are passed over."""
        for word, times in Counter(chain.from_iterable(sentences)).items():
            if any(map(str.isalpha, word)):
                self.words += times
                self.unknown += 0 if self._knows(word) else times
        words, unknown = self.words - self._stretch_start[0], self.unknown - self._stretch_start[1]
        if self._warned_at is None and unknown >= _USUAL_SHARE * words + _MARGIN:
            self._warned_at = self.words
            log.warning(
                "The grammar does not know %s of these %s words, so their trees mean little. It is for the language "
                "'%s'. Text of another language or subject needs a grammar of its own, from `vidgram train`.",
                *(f"{unknown:,}", f"{words:,}", self.language),
            )
        if words >= _STRETCH:
            self._stretch_start = self.words, self.unknown

    def report_total(self) -> None:
        """At the end of a text, give the whole count if a warning gave only a part of it."""
        if self._warned_at not in (None, self.words):
            log.warning("In all, the grammar did not know %s of %s words.", f"{self.unknown:,}", f"{self.words:,}")
