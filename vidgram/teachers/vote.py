"""Parse-focusing: teachers vote on a tree for each training sentence, and a grammar is drawn towards it."""

import logging
from collections.abc import Iterator, Mapping

import numpy as np

from vidgram.base.errors import InputError
from vidgram.base.plugins import build, find_class
from vidgram.grammar.decode import heaviest_tree
from vidgram.teachers.settings import TEACHERS, TeacherSettings
from vidgram.teachers.teacher import Lesson, Teacher

log = logging.getLogger(__name__)


class Vote:
    """For each of the lesson's sentences, the binary tree with the largest weighted sum of the teachers' scores."""

    def __init__(
        self, lesson: Lesson, teachers: Mapping[str, TeacherSettings], strength: float, soft: bool = False
    ) -> None:
        """With `soft`, the sums themselves draw the grammar, and no tree is chosen."""
        self.strength = strength
        self.means = dict.fromkeys(teachers, 0.0)
        """For each teacher, the sum of a sentence's scores, averaged over the lesson."""
        sums: dict[str, np.ndarray] = {}
        for name, settings in teachers.items():
            teacher = build(find_class(settings.kind or name, TEACHERS, Teacher), options=settings.options)
            for sentence, table in _checked(name, teacher, lesson):
                sums.setdefault(sentence, np.zeros(table.shape, np.float32))[:] += settings.weight * table
                self.means[name] += float(table.sum()) / len(lesson.numbers)
        numbered = zip(lesson.numbers.tolist(), lesson.sentences, strict=True)
        tables = {number: sums[sentence.id] for number, sentence in numbered if sentence.id in sums}
        self._tables = tables if soft else {}
        self.trees = {} if soft else {number: heaviest_tree(table) for number, table in tables.items()}
        """By the sentence's number: (spans, 2) starts and ends. Without a teacher's score, a sentence has none."""

    def scores(self, numbers: np.ndarray, length: int) -> np.ndarray:
        """(sentences, length + 1, length + 1): the strength at the spans of the voted trees, and 0 elsewhere."""
        scores = np.zeros((len(numbers), length + 1, length + 1), np.float32)
        for table, number in zip(scores, numbers.tolist(), strict=True):
            if (tree := self.trees.get(number)) is not None:
                table[tree[:, 0], tree[:, 1]] = self.strength
            elif (sums := self._tables.get(number)) is not None:
                table[: len(sums), : len(sums)] = self.strength * sums
        return scores


def _checked(name: str, teacher: Teacher, lesson: Lesson) -> Iterator[tuple[str, np.ndarray]]:
    waiting = {sentence.id: len(sentence.words) + 1 for sentence in lesson.sentences}
    given = teacher.span_scores(lesson)
    for sentence, scores in given.items() if isinstance(given, Mapping) else given:
        if (side := waiting.pop(sentence, None)) is None:
            raise InputError(f"The teacher {name} scored {sentence!r} twice, or it is no id of the lesson's sentences.")
        if (table := np.asarray(scores)).shape != (side, side) or not np.isfinite(table).all():
            raise InputError(f"The teacher {name} must give {sentence!r} a {side} x {side} table of finite numbers.")
        yield sentence, table
    if len(waiting) == len(lesson.sentences):
        raise InputError(f"The teacher {name} scored no sentence.")
    if waiting:
        log.info("The teacher %s abstained on %d of %d sentences.", name, len(waiting), len(lesson.sentences))
