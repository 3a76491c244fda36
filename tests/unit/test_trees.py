import nltk
import pytest

from vidgram.base.errors import InputError
from vidgram.evaluation.baselines import baseline_trees
from vidgram.evaluation.treebank import category, normalise
from vidgram.evaluation.trees import Span, Tree, read_trees

DOG = "(S (NP (DT the) (NN dog)) (VP (VBZ barks)))"


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        path = tmp_path / "trees"
        path.write_bytes(text.encode())
        return list(read_trees(path, **options))

    return read


def extents(tree):
    return {span[:2] for span in tree.spans}


def test_nltk_gets_the_same_tree_with_the_words_as_they_are(read):
    assert read(DOG)[0].nltk() == nltk.Tree.fromstring(DOG)
    assert Tree(("(", "a)b"), (Span(0, 2, "S"),)).nltk().leaves() == ["(", "a)b"]


def test_labelled_tree(read):
    spans = (Span(0, 3, "S"), Span(0, 2, "NP"), Span(2, 3, "VP"))
    assert read(DOG) == [Tree(("the", "dog", "barks"), spans, ("DT", "NN", "VBZ"))]
    assert read(DOG)[0].brackets() == DOG


@pytest.mark.parametrize(
    "text",
    [
        f"\ufeff{DOG}\r\n\r\n{DOG}\r\n",
        f"{DOG} {DOG}",
        "(S\n  (NP (DT the)\n\t(NN dog))\n  (VP (VBZ barks)))\n\n" * 2,
        "( S ( NP ( DT the ) ( NN dog ) ) ( VP ( VBZ barks ) ) )\n" * 2,
    ],
)
def test_layout_does_not_matter(read, text):
    assert read(text) == read(DOG) * 2


@pytest.mark.parametrize(
    ("text", "words", "spans"),
    [
        ("( ( a dog ) barks )", "a dog barks", {(0, 3), (0, 2)}),
        ("((A dog) barks)", "A dog barks", {(0, 3), (0, 2)}),
        ("(a (big dog))", "a big dog", {(0, 3), (1, 3)}),
        ("(add salt)", "add salt", {(0, 2)}),
        ("((a dog) (barks loudly))", "a dog barks loudly", {(0, 4), (0, 2), (2, 4)}),
        ("( put ( the salt ) ( in it ) )", "put the salt in it", {(0, 5), (1, 3), (3, 5)}),
        ("( A ( B C ) )", "A B C", {(0, 3), (1, 3)}),
        ("(我 (吃 饭))", "我 吃 饭", {(0, 3), (1, 3)}),
        ("(S (NP a dog) barks)", "a dog barks", {(0, 3), (0, 2)}),
        (f"( {DOG} )", "the dog barks", {(0, 3), (0, 2), (2, 3)}),
        ("(NN salt)", "salt", set()),
    ],
)
def test_notations(read, text, words, spans):
    (tree,) = read(text)
    assert (tree.words, extents(tree)) == (tuple(words.split()), spans)


def test_an_ambiguous_file_says_why_and_can_be_told(read):
    text = "(put (the salt) (in it))"
    with pytest.raises(InputError, match="whether 'put' is a label or a word"):
        read(text)
    assert read(text, labelled=True)[0].words == ("salt", "it")
    assert len(read(text, labelled=False)[0].words) == 5


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{DOG}\n{DOG[:-1]}\n{DOG}", "line 2: this tree is never closed"),
        (f"{DOG}\n\n{DOG})", "line 3: found a closing bracket too many"),
        (f"My trees\n{DOG}", "line 1: found 'My' outside brackets"),
    ],
)
def test_faults_name_their_line(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("words", "written"),
    [
        ([], []),
        (["salt"], ["salt"]),
        (["(", "f(x)", ":)"], ["-LRB-", "f-LRB-x-RRB-", ":-RRB-"]),
        (["new york", "a\\", "\\"], ["new_york", "a\\", "\\"]),
    ],
)
def test_awkward_sentences_are_read_back_by_nltk_and_by_us(read, words, written):
    line = next(baseline_trees("right", [words])).brackets()
    assert nltk.Tree.fromstring(line).leaves() == written
    assert read(line)[0].words == tuple(written)


def test_random_trees_survive_writing(read):
    trees = list(baseline_trees("random", [["w"] * length for length in range(2, 60)], seed=3))
    assert list(map(extents, read("\n".join(tree.brackets() for tree in trees)))) == list(map(extents, trees))


def test_limits_of_length_and_depth(read):
    tree = next(baseline_trees("left", [["w"] * 5000]))
    assert extents(read(tree.brackets())[0]) == extents(tree)
    for text, message in [
        ("(S" + " (X w)" * 5001 + ")", "more than 5,000 words"),
        ("(S " * 10_001 + "w" + ")" * 10_001, "over 10,000 levels"),
        ("(S\n" * 10_001, "over 10,000 levels"),
        ("(S " + "w" * 10**7 + ")", "line of over 10,000,000 characters"),
    ]:
        with pytest.raises(InputError, match=message):
            read(text)


def test_a_treebank_as_distributed(tmp_path):
    (tmp_path / "00").mkdir()
    (tmp_path / "README").write_text("Section (00")
    (tmp_path / "00/wsj_0001.MRG").write_text(
        "*x*x*x*x*\n*x*  Copyright (C) 1995  *x*\n\n"
        "( (S\n  (NP-SBJ-1 (NNP Ann) )\n  (VP (VBD added)\n    (NP (CD 1\\/2) (-NONE- *U*) ))\n  (. .) ))\n"
    )
    (tmp_path / "00/chtb_002.mrg").write_text("<S ID=1>\n( (IP (NP-SBJ (PN 我)) (VP (VV 吃)) (PU 。)) )\n</S>\n")
    chinese, english = map(normalise, read_trees(tmp_path))
    assert (chinese.words, english.words) == (("我", "吃"), ("ann", "added", "1/2"))
    assert set(english.spans) == {(0, 3, ""), (0, 3, "S"), (0, 1, "NP"), (1, 3, "VP"), (2, 3, "NP")}


@pytest.mark.parametrize("spans", [(Span(0, 2), Span(1, 3)), (Span(1, 4),), (Span(1, 1),)])
def test_spans_that_make_no_tree_are_not_written(spans):
    with pytest.raises(ValueError, match="does not fit"):
        Tree(("a", "b", "c"), spans).brackets()


def test_normalise(read):
    (tree,) = read("(S (NP-SBJ-1 (-NONE- *)) (`` ``) (VP (VB Add) (NP=2 (-LRB- -LRB-) (CD 2) (NNS Eggs))) (. .))")
    assert normalise(tree).brackets() == "(S (VP (VB add) (NP (CD 2) (NNS eggs))))"
    assert normalise(tree, keep_case=True).words == ("Add", "2", "Eggs")
    assert category("-LRB-") == "-LRB-"


def test_real_treebanks_are_read_as_nltk_reads_them(shared):
    folder = shared / "data/references"
    paths = [*folder.glob("gum-whow/*.ptb"), *folder.glob("mctb-*"), folder / "didemo-test.trees"]
    assert len(paths) == 22
    for path in paths:
        # One word ends in a backslash, which NLTK would take as an escape.
        text = path.read_text(encoding="utf-8").replace("\\)", "\\ )")
        expected = nltk.Tree.fromstring(f"(FILE {text})")
        assert [nltk.Tree.fromstring(tree.brackets()) for tree in read_trees(path)] == list(expected)


def test_real_unlabelled_trees_keep_every_word(shared):
    path = shared / "data/references/coco-benepar.trees"
    for line, tree in zip(path.read_text().splitlines(), read_trees(path), strict=True):
        assert list(tree.words) == [token for token in line.split() if token not in ("(", ")")]
        assert len(tree.spans) == line.count("(")
