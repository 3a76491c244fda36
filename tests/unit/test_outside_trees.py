import random

import pytest

from vidgram.base.errors import InputError
from vidgram.evaluation.baselines import baseline_trees
from vidgram.evaluation.outside import import_trees
from vidgram.evaluation.trees import Span, Tree, read_trees, write_trees

GOLD = "(S (NP (X 5) (X %)) (VP (X of) (X it)))\n(S (X add) (NP (X the) (X salt)))"
FIRST, SECOND = "(S (X 5) (X %) (X of) (X it))", "(S (X add) (X the) (X salt))"


def imported(folder, theirs):
    (folder / "gold.trees").write_text(GOLD)
    (folder / "theirs").write_text(theirs)
    import_trees(folder / "theirs", folder / "gold.trees", folder / "out")
    return [tree.brackets() for tree in read_trees(folder / "out", labelled=True)]


def test_a_mark_that_the_benchmark_keeps_stays_and_a_failure_is_kept_as_one(tmp_path):
    theirs = "(S (`` ``) (NP (CD 5) (NN %) (-NONE- *T*-1)) (IN Of) (PRP IT) (. !))\n(())"
    assert imported(tmp_path, theirs) == ["(S (NP (CD 5) (NN %)) (IN of) (PRP it))", "(X )"]


def test_capitals_and_punctuation_change_no_phrase(tmp_path):
    chance = random.Random(0)
    plain = list(baseline_trees("random", [chance.choices("abc", k=chance.randint(2, 9)) for _ in range(100)]))

    def dressed(tree):
        words, places = [], []
        for word in tree.words:
            places.append(len(words))
            words += [word.upper(), *chance.choices(",.?", k=chance.randrange(3))]
        places.append(len(words))
        return Tree(tuple(words), tuple(Span(places[start], places[end]) for start, end, _ in tree.spans))

    write_trees(plain, tmp_path / "gold")
    write_trees(map(dressed, plain), tmp_path / "theirs")
    import_trees(tmp_path / "theirs", tmp_path / "gold", tmp_path / "out")
    assert (tmp_path / "out").read_text() == (tmp_path / "gold").read_text()


@pytest.mark.parametrize(
    ("theirs", "message"),
    [
        (FIRST, "theirs number 1, and those of gold 2"),
        (FIRST + SECOND * 3, "theirs number 4, and those of gold 2"),
        (FIRST + SECOND.replace("the", "some"), "tree 2 has the words 'add some salt', but that of gold has 'add the"),
        (FIRST + SECOND.replace("(X the)", "(X the) (X sea)"), "tree 2 has the words"),
        (FIRST.replace("(X %)", "") + SECOND, "tree 1 has the words '5 of it'"),
    ],
)
def test_a_mismatch_is_named_and_writes_nothing(tmp_path, theirs, message):
    with pytest.raises(InputError, match=message):
        imported(tmp_path, theirs)
    assert not (tmp_path / "out").exists()
