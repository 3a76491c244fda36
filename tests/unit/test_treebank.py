"""A treebank as distributed is scored on its spoken words, whatever the parser was given."""

import json
from itertools import product

import pytest

from vidgram.base.errors import InputError
from vidgram.cli import main
from vidgram.evaluation.baselines import baseline_trees
from vidgram.evaluation.scoring import score, sentence_f1
from vidgram.evaluation.treebank import category, spoken
from vidgram.evaluation.trees import TREES_TO_DECIDE, read_trees, write_trees

# Of "we think 0 eggs are 1/2 done", right-branching has all the 5 spans but that of "0 eggs".
RAW = (
    "( (S (`` ``) (NP-SBJ (PRP We)) (VP (VBP think) (SBAR (-NONE- 0) (S (NP-SBJ-1 (CD 0) (NNS Eggs)) (, ,)\n"
    " (VP (VBP are) (ADJP-PRD (CD 1\\/2) (VBN done) (NP (-NONE- *-1))))))) (. .)) )\n"
)
CLEANED = "(S (NP (NN Salt) (CC &) (NN pepper)) (VP (VBP cost) (NP ($ $) (CD 2))))\n"


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "trees").write_text(text, encoding="utf-8")
        return list(read_trees(tmp_path / "trees"))

    return read


def right(*sentences):
    return list(baseline_trees("right", (sentence.split() for sentence in sentences)))


@pytest.mark.parametrize(("parsing", "scoring"), list(product(["", "--normalise", "--verbatim"], ["", "--normalise"])))
def test_every_way_to_parse_goes_with_every_way_to_score(tmp_path, monkeypatch, capsys, parsing, scoring):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "gold").write_text(RAW + "( (FRAG (: ...)) )\n")
    main(f"parse right --trees gold {parsing}".split())
    (tmp_path / "ours").write_text(capsys.readouterr().out)
    main(f"score gold ours --json {scoring}".split())
    expected = {"s_f1": 80, "matched_spans": 4, "scored": 1, "skipped": 1, "failed": 0, "ignored_words": 6}
    assert expected.items() <= json.loads(capsys.readouterr().out).items()


@pytest.mark.parametrize(
    "words",
    ["we think 0 eggs are 1/2 done", "`` We think 0 Eggs , are 1\\/2 done .", '" we think 0 0 eggs are 1/2 done *-1 !'],
)
def test_a_prediction_loses_what_its_reference_loses(read, words):
    assert sentence_f1(read(RAW), right(words)) == [80]


@pytest.mark.parametrize("words", ["we think eggs are 1/2 done", "we think 0 eggs are 1/2 done now", "."])
def test_other_words_are_still_an_error(read, words):
    with pytest.raises(InputError, match="Sentence 1 has different words"):
        score(read(RAW), right(words))


@pytest.mark.parametrize("words", ["a b c", "a ~ b c .", "0 a ~ b c"])
def test_a_symbol_with_a_punctuation_tag_is_left_out(read, words):
    assert sentence_f1(read("(IP (-NONE- 0) (N a) (PU ~) (VP (V b) (N c)) (PU 。))"), right(words)) == [100]


def test_verbatim_counts_every_word(read):
    (tree,) = read(RAW)
    assert score([tree], right(" ".join(tree.words)), raw=False).predicted_spans == len(tree.words) - 2
    with pytest.raises(InputError, match="different words"):
        score([tree], right("we think 0 eggs are 1/2 done"), raw=False)


def test_a_study_scores_its_copy_of_the_references_alike(read, tmp_path):
    write_trees(spoken(read(RAW)), tmp_path / "copy")
    (copy,) = read_trees(tmp_path / "copy")
    assert copy.words == ("We", "think", "0", "Eggs", "are", "1/2", "done")
    assert score([copy], baseline_trees("right", [copy.words])).s_f1 == 80


def test_cleaned_references_stay_as_they_are(read):
    trees = read(CLEANED + "(S (NP *PRO*-1) (VP (VB go) (NUM 1\\/2)))")
    assert list(spoken(trees)) == trees
    assert score(trees[:1], right("salt & pepper cost $ 2")).ignored_words == 0
    assert score(trees[:1], right("salt pepper cost $ 2")).ignored_words == 1
    assert next(spoken(trees, normalised=True)).words == ("salt", "pepper", "cost", "$", "2")


def test_a_raw_tree_after_many_cleaned_ones_is_cleaned(read):
    *_, last = spoken(read(CLEANED) * (TREES_TO_DECIDE + 1) + read(RAW))
    assert len(last.words) == 7


@pytest.mark.parametrize("stop", [".", "。", "\u06d4", "।"])
def test_a_stop_shows_a_raw_treebank_without_tags(read, stop):
    assert next(spoken(read(f"( ( a dog ) barks {stop} )"))).words == ("a", "dog", "barks")


@pytest.mark.parametrize("words", ["salt & pepper cost $ 2", "salt & pepper cost 2"])
def test_kim_leaves_out_currency_signs(read, words):
    scores = score(read(CLEANED), right(words), "kim")
    assert (scores.ignored_words, scores.matched_spans, scores.reference_spans, scores.predicted_spans) == (1, 1, 2, 3)


@pytest.mark.parametrize(("convention", "expected"), [("ptc-pcfg", (50, 1, 2)), ("kim", (100 / 3, 2, 1))])
def test_a_failed_prediction_scores_nothing_and_a_failed_reference_is_skipped(read, convention, expected):
    references = read(CLEANED * 2 + "(S (VB go) (RB on))\n(())")
    scores = score(references, read(CLEANED + "(())\n()\n" + CLEANED), convention)
    assert (scores.s_f1, scores.failed, scores.skipped) == pytest.approx(expected)


def test_categories():
    assert set(map(category, ["NP-SBJ-1", "NP=2", "NP^<S>", "NP;*SBJ*", "NP_OBJ", "NP:SB", "NP##case=nom##"])) == {"NP"}


def test_gum_as_distributed(shared):
    references = list(read_trees(shared / "data/references/gum-whow"))
    for given in references, spoken(references):
        predictions = baseline_trees("right", (tree.words for tree in given))
        assert score(references, predictions).s_f1 == pytest.approx(46.78, abs=0.005)
