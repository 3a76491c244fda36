"""One teacher's span scores on the disk. They are written and read a few sentences at a time, and never held whole.

A store is a folder:

- `numbers.npy`: the dataset's numbers of the lesson's sentences, ascending.
- `offsets.npy`: sentence k has `scores[offsets[k]:offsets[k + 1]]`.
- `scores.npy`: the entries above the diagonal of each sentence's table, row by row.
- `scored.npy`: whether the teacher scored each sentence. It abstained on the others.
- `teacher.json`: the seconds that it took, its mean score, its prior, and digests of the lesson and of the arrays.
"""

import logging
import os
import time
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import chain
from pathlib import Path
from typing import cast

import numpy as np
from numpy.lib.format import open_memmap

from vidgram.base.digests import digest_of, file_digest
from vidgram.base.errors import InputError
from vidgram.base.files import atomic, read_record, write_record
from vidgram.teachers.teacher import Lesson, MarginalTeacher, Teacher, gives_marginals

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
    groups = _marginals(teacher, lesson) if gives_marginals(type(teacher)) else _checked_tables(teacher, name, lesson)
    first = next(groups, None)
    if first is None:
        raise InputError(f"The teacher {name} scored no sentence.")
    # The teacher's own precision is kept, so that storing its scores changes no vote.
    dtype = np.dtype(first[1].dtype if first[1].dtype in (np.float16, np.float32) else np.float64)
    with atomic(output) as folder:
        folder.mkdir()
        header = open_memmap(folder / "scores.npy", "w+", dtype, (int(offsets[-1]),)).offset
        with (folder / "scores.npy").open("r+b") as file:
            for places, tables in chain([first], groups):
                rows = np.ascontiguousarray(tables[:, _above_diagonal(tables.shape[1])], dtype)
                for start, row in zip(offsets[places].tolist(), rows, strict=True):
                    file.seek(header + start * dtype.itemsize)
                    file.write(row.data)
                scored[places] = True
                total += float(tables.sum(dtype=np.float64))
        if not scored.all():
            log.info("The teacher %s abstained on %d of %d sentences.", name, (~scored).sum(), len(scored))
        for array, values in {"numbers": lesson.numbers, "offsets": offsets, "scored": scored}.items():
            np.save(folder / f"{array}.npy", values)
        record = {
            "lesson": lesson.digest,
            "seconds": time.monotonic() - began,
            "mean": total / len(scored),
            "prior": teacher.prior_in(lesson.language),
            "digest": digest_of([file_digest(folder / f"{array}.npy") for array in _ARRAYS]),
        }
        write_record(folder / RECORD, KIND, VERSION, record)


class SpanScores:
    """A store that `write_scores` wrote.

    Attributes:
        lesson: the digest of the lesson that the scores are for.
        seconds: the time that the teacher took.
        mean: the sum of a sentence's scores, averaged over the lesson.
        prior: what the teacher knew beforehand, or None if the store does not say.
    """

    def __init__(self, folder: Path) -> None:
        record = read_record(folder / RECORD, KIND, VERSION)
        self.lesson: str = record["lesson"]
        self.seconds: float = record["seconds"]
        self.mean: float = record["mean"]
        self.prior: str | None = record.get("prior")
        self.numbers, self._offsets, self._scored = (
            np.load(folder / f"{array}.npy") for array in ("numbers", "offsets", "scored")
        )
        # The scores are read and not mapped, since each mapped page that was touched would count as memory.
        mapped = np.load(folder / "scores.npy", "r")
        self._file, self._header, self._dtype = folder / "scores.npy", mapped.offset, mapped.dtype

    def tables(self, numbers: np.ndarray, length: int) -> tuple[np.ndarray, np.ndarray]:
        """For these sentences of the dataset, which all have `length` words: their scores, and which have any.

        The scores are (sentences, length + 1, length + 1), with zeros where the teacher abstained.
        """
        places, inner = self.numbers.searchsorted(numbers), _above_diagonal(length + 1)
        size, starts = inner.sum() * self._dtype.itemsize, self._header + self._offsets[places] * self._dtype.itemsize
        with self._file.open("rb", buffering=0) as file:
            stored = b"".join(os.pread(file.fileno(), size, start) for start in starts.tolist())
        tables = np.zeros((len(numbers), length + 1, length + 1), np.promote_types(self._dtype, np.float32))
        tables[:, inner] = np.frombuffer(stored, self._dtype).reshape(len(numbers), -1)
        return tables, self._scored[places]

    def table(self, number: int, length: int) -> np.ndarray | None:
        """The (length + 1, length + 1) scores of the dataset's sentence `number`, or None if the teacher abstained."""
        tables, scored = self.tables(np.array([number]), length)
        return tables[0] if scored[0] else None


@cache
def _above_diagonal(side: int) -> np.ndarray:
    return np.triu(np.ones((side, side), bool), 1)


def _marginals(teacher: Teacher, lesson: Lesson) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each group of tables that a `MarginalTeacher` gives, after the places of their sentences in the lesson."""
    for numbers, tables in cast(MarginalTeacher, teacher).marginals(lesson):
        if not np.isfinite(tables).all():
            raise InputError("A teacher's probabilities are not finite, so its training must have diverged.")
        yield lesson.numbers.searchsorted(numbers), tables


def _checked_tables(teacher: Teacher, name: str, lesson: Lesson) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each table that the teacher gives, as a group of one, after the place of its sentence in the lesson."""
    waiting = {sentence.id: place for place, sentence in enumerate(lesson.sentences)}
    given = teacher.span_scores(lesson)
    for sentence, scores in given.items() if isinstance(given, Mapping) else given:
        if sentence not in waiting:
            raise InputError(f"The teacher {name} scored {sentence!r} twice, or it is no id of the lesson's sentences.")
        place, table = waiting.pop(sentence), np.asarray(scores)
        side = len(lesson.sentences[place].words) + 1
        if table.shape != (side, side) or not np.isfinite(table).all():
            raise InputError(f"The teacher {name} must give {sentence!r} a {side} x {side} table of finite numbers.")
        yield np.array([place]), table[None]
