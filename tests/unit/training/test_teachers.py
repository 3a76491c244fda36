"""How a vote joins its teachers."""

import numpy as np
import pytest

from tests.unit.grammar.test_families import every_tree
from tests.unit.training.test_focus import dataset_of
from vidgram.base.errors import InputError
from vidgram.grammar.decode import tree_marginals
from vidgram.teachers.settings import TeacherSettings
from vidgram.teachers.teacher import Lesson, Teacher
from vidgram.teachers.vote import Vote
from vidgram.text.vocabulary import Vocabulary


def lesson_of(folder, texts):
    dataset = dataset_of(folder, *texts)
    return Lesson(dataset=dataset, size=len(dataset), numbers=np.arange(len(dataset)), vocabulary=Vocabulary([]))


def test_tree_marginals_equal_an_enumeration():
    scores, trees = 5 * np.random.default_rng(0).standard_normal((7, 7)), every_tree(0, 6)
    odds, expected = np.exp([sum(scores[span] for span in tree) for tree in trees]), np.zeros((7, 7))
    for tree, odd in zip(trees, odds, strict=True):
        expected[tuple(zip(*tree, strict=True))] += odd / odds.sum()
    assert tree_marginals(scores) == pytest.approx(expected)


class Given(Teacher):
    def __init__(self, tables):
        self.tables = tables

    def span_scores(self, lesson):
        return [(name, np.array(table, float)) for name, table in self.tables]


def vote(folder, *tables):
    teacher = TeacherSettings(kind=f"{__name__}:Given", options={"tables": [list(pair) for pair in tables]})
    return Vote(lesson_of(folder / "data", ["a b c", "d e f", "g h i"]), {"given": teacher}, 2)


def test_scores_are_joined_by_id_and_a_teacher_may_abstain(tmp_path):
    left, right = np.zeros((2, 4, 4))
    left[0, 2] = right[1, 3] = 1
    scores = vote(tmp_path, ("2", right.tolist()), ("0", left.tolist())).scores(np.arange(3), 3)
    assert (scores[:, 0, 2].tolist(), scores[:, 1, 3].tolist()) == ([2, 0, 0], [0, 0, 2])


@pytest.mark.parametrize(
    ("tables", "message"),
    [([("9", [[0]])], "no id of the lesson"), ([("0", [[0]])], "a 4 x 4 table"), ([], "scored no sentence")],
)
def test_scores_that_do_not_fit_are_refused(tmp_path, tables, message):
    with pytest.raises(InputError, match=message):
        vote(tmp_path, *tables)
