"""The convention `kim`, which follows process_ptb.py and compare_trees.py of Kim et al."""

import json

import pytest

from vidgram.cli import main
from vidgram.evaluation.baselines import baseline_trees
from vidgram.evaluation.scoring import score, scored_words
from vidgram.evaluation.trees import trees_of

IMPERATIVE = "(S (VP (VB grate) (NP (DT a) (NN lemon))))"
PERCENT = "( (S (NP-SBJ (NN Cream)) (VP (VBZ has) (NP (NP (CD 30) (NN %)) (NN fat) (NP (-NONE- *)))) (. .)) )"


def read(text):
    return list(trees_of(text.splitlines(), "trees"))


def right(words):
    return list(baseline_trees("right", [words.split()]))


@pytest.mark.parametrize(
    ("reference", "words", "f1"),
    [
        (IMPERATIVE, "grate a lemon", 66.67),
        (f"(TOP {IMPERATIVE})", "grate a lemon", 66.67),
        ("( (S (VB grate) (NP (DT a) (NN lemon))) )", "grate a lemon", 100),
        ("(ROOT (S (VB grate) (NP (DT a) (NN lemon))))", "grate a lemon", 66.67),
        ("( (S (VB grate) (NP (DT a) (NN lemon))) (. .) )", "grate a lemon", 66.67),
        ("( (S (NP (-NONE- *)) (VP (VB grate) (NP (DT a) (NN lemon))) (. .)) )", "grate a lemon", 66.67),
        ("(S (VP (VB grate) (NP (PRP it))))", "grate it", 0),
        (PERCENT, "cream has 30 % fat", 66.67),
        (PERCENT, "Cream has 30 % fat .", 66.67),
        ("( (S (NP (NN oil) (CC &) (NN salt)) (VP (VBP help) (RB too)) (. .)) )", "oil & salt help too", 40),
        ("( (S (NP (NP (NNS cooks) (POS ')) (NNS hats)) (VBP fit) (. .)) )", "cooks ' hats fit", 0),
        ("(S (NP (JJ low) (HYPH -) (NN fat)) (VP (VBZ is) (ADD a.org) (JJ good)))", "low fat is good", 50),
    ],
)
def test_the_score_is_the_scripts(reference, words, f1):
    """Each figure is what the scripts print, but for two words, where they divide by zero for C-F1."""
    scores = score(read(reference), right(words), "kim")
    assert (scores.c_f1, scores.s_f1) == pytest.approx((f1, f1), abs=0.005)


def test_a_predicted_root_with_one_child_counts_too():
    flat_root = "(S (VB grate) (NP (DT a) (NN lemon)))"
    assert score(read(IMPERATIVE), read(IMPERATIVE), "kim").s_f1 == 100
    assert score(read(flat_root), read(IMPERATIVE), "kim").s_f1 == pytest.approx(200 / 3)


@pytest.mark.parametrize(("length", "skipped"), [(150, 0), (151, 1)])
def test_a_sentence_of_over_150_words_is_skipped(length, skipped):
    trees = list(baseline_trees("right", [["w"] * 3, ["w"] * length]))
    assert score(trees, trees, "kim").skipped == skipped


def test_other_tag_sets_keep_their_spoken_words():
    references = read("( (IP (NP (NR a) (NN b)) (PU ,) (VP (VV c) (NN %)) (PU 。)) )")
    assert next(scored_words(references, "kim")).words == ("a", "b", "c", "%")
    assert score(references, right("a b c %"), "kim").s_f1 == 50


def test_the_default_convention_is_not_touched():
    assert score(read(IMPERATIVE), right("grate a lemon")).s_f1 == 100
    assert score(read(PERCENT), right("cream has 30 % fat")).s_f1 == 100


@pytest.mark.parametrize(
    ("parsing", "f1", "is_warned"),
    [("--convention kim", 66.67, False), ("--convention kim --normalise", 66.67, False), ("", 80, True)],
)
def test_the_parser_is_given_the_marks_or_their_lack_is_told(tmp_path, monkeypatch, capsys, parsing, f1, is_warned):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "gold").write_text(PERCENT)
    main(f"parse right --trees gold {parsing}".split())
    (tmp_path / "ours").write_text(capsys.readouterr().out)
    main(["score", "gold", "ours", "--json", "--convention", "kim"])
    output = capsys.readouterr()
    assert json.loads(output.out)["s_f1"] == pytest.approx(f1, abs=0.005)
    assert ("lack 1 of the marks" in output.err) == is_warned


def test_a_studys_copy_of_the_references_scores_alike():
    (copy,) = scored_words(read(PERCENT), "kim")
    assert score(read(copy.brackets()), right(" ".join(copy.words)), "kim").s_f1 == pytest.approx(200 / 3)
