"""One teacher's span scores on the disk. They are written and read a sentence at a time, and never held whole.

A store is a folder:

- `numbers.npy`: the dataset's numbers of the lesson's sentences, ascending.
- `offsets.npy`: sentence k has `scores[offsets[k]:offsets[k + 1]]`.
- `scores.npy`: the entries above the diagonal of each sentence's table, row by row.
- `scored.npy`: whether the teacher scored each sentence. It abstained on the others.
- `teacher.json`: the seconds that it took, its mean score, and digests of the lesson and of the arrays.
"""

import logging
import time
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path

import numpy as np
from numpy.lib.format import open_memmap

from vidgram.base.digests import digest_of, file_digest
from vidgram.base.errors import InputError
from vidgram.base.files import atomic, read_record, write_record
from vidgram.teachers.teacher import Lesson, Teacher

KIND, VERSION = "span-scores", 1
RECORD = "teacher.json"
_ARRAYS = ("numbers", "offsets", "scores", "scored")

log = logging.getLogger(__name__)


def write_scores(teacher: Teacher, name: str, lesson: Lesson, output: Path) -> None:
    """Ask the teacher about the lesson, and store its answers in the new folder `output`. `name` is for messages."""
    began = time.monotonic()
    lengths = lesson.dataset.lengths(lesson.numbers)
    offsets = np.concatenate([[0], (lengths * (lengths + 1) // 2).cumsum()])
    scored, total = np.zeros(len(lengths), bool), 0.0
    with atomic(output) as folder:
        folder.mkdir()
        scores = None
        for place, table in _checked_tables(teacher, name, lesson):
            if scores is None:
                # The teacher's own precision is kept, so that storing its scores changes no vote.
                dtype = np.float32 if table.dtype == np.float32 else np.float64
                scores = open_memmap(folder / "scores.npy", "w+", dtype, (int(offsets[-1]),))
            scores[offsets[place] : offsets[place + 1]] = table[_above_diagonal(len(table))]
            scored[place] = True
            total += float(table.sum())
        if scores is None:
            raise InputError(f"The teacher {name} scored no sentence.")
        scores.flush()
        if not scored.all():
            log.info("The teacher %s abstained on %d of %d sentences.", name, (~scored).sum(), len(scored))
        for array, values in {"numbers": lesson.numbers, "offsets": offsets, "scored": scored}.items():
            np.save(folder / f"{array}.npy", values)
        record = {
            "lesson": lesson.digest,
            "seconds": time.monotonic() - began,
            "mean": total / len(scored),
            "digest": digest_of([file_digest(folder / f"{array}.npy") for array in _ARRAYS]),
        }
        write_record(folder / RECORD, KIND, VERSION, record)


class SpanScores:
    """A store that `write_scores` wrote, mapped into memory.

    Attributes:
        lesson: the digest of the lesson that the scores are for.
        seconds: the time that the teacher took.
        mean: the sum of a sentence's scores, averaged over the lesson.
    """

    def __init__(self, folder: Path) -> None:
        record = read_record(folder / RECORD, KIND, VERSION)
        self.lesson: str = record["lesson"]
        self.seconds: float = record["seconds"]
        self.mean: float = record["mean"]
        arrays = (np.asarray(np.load(folder / f"{array}.npy", "r")) for array in _ARRAYS)
        self.numbers, self._offsets, self._scores, self._scored = arrays

    def table(self, number: int, length: int) -> np.ndarray | None:
        """The (length + 1, length + 1) scores of the dataset's sentence `number`, or None if the teacher abstained."""
        place = self.numbers.searchsorted(number)
        if not self._scored[place]:
            return None
        table = np.zeros((length + 1, length + 1), self._scores.dtype)
        table[_above_diagonal(length + 1)] = self._scores[self._offsets[place] : self._offsets[place + 1]]
        return table


@cache
def _above_diagonal(side: int) -> np.ndarray:
    return np.triu(np.ones((side, side), bool), 1)


def _checked_tables(teacher: Teacher, name: str, lesson: Lesson) -> Iterator[tuple[int, np.ndarray]]:
    """Each table that the teacher gives, after the place of its sentence in the lesson."""
    waiting = {sentence.id: place for place, sentence in enumerate(lesson.sentences)}
    given = teacher.span_scores(lesson)
    for sentence, scores in given.items() if isinstance(given, Mapping) else given:
        if sentence not in waiting:
            raise InputError(f"The teacher {name} scored {sentence!r} twice, or it is no id of the lesson's sentences.")
        place, table = waiting.pop(sentence), np.asarray(scores)
        side = len(lesson.sentences[place].words) + 1
        if table.shape != (side, side) or not np.isfinite(table).all():
            raise InputError(f"The teacher {name} must give {sentence!r} a {side} x {side} table of finite numbers.")
        yield place, table
