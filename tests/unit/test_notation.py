"""Other treebanks' and parsers' notations give the tree that the Penn Treebank's would. The sentences are invented."""

import gzip
from random import Random

import nltk
import pytest

from vidgram.base.errors import InputError
from vidgram.evaluation.treebank import spoken
from vidgram.evaluation.trees import read_trees, tree_files

DOG = "(S (NP (DT the) (NN dog)) (VBZ barks))"


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "trees").write_text(text, encoding="utf-8")
        return list(read_trees(tmp_path / "trees"))

    return read


def written(trees):
    return "\n".join(tree.brackets() for tree in trees)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("(TOP::S+VP (VB go) (RB on))", "(TOP (S (VP (VB go) (RB on))))"),
        ("(NP (N+N teapot) (+ +))", None),
        (r"(S (UH oh) (SYM ;-\)))", "(S (UH oh) (SYM ;--RRB-))"),
        (r"(NP (X \() (NN f\(x\)) (X \)))", "(NP (X -LRB-) (NN f-LRB-x-RRB-) (X -RRB-))"),
        ("(S\n  (INTJ (SYM :\\)))\n  (UH oh))\n" + DOG, "(S (INTJ (SYM :-RRB-)) (UH oh))\n" + DOG),
        ("(S (VB go) (RB on\\))\n" + DOG, "(S (VB go) (RB on\\ ))\n" + DOG),
        ("(S\n  (VB go\\)\n  (RB on\\))", "(S (VB go\\ ) (RB on\\ ))"),
        ("(NP (-LRB- () (NN tea) (-RRB- )))", "(NP (-LRB- -LRB-) (NN tea) (-RRB- -RRB-))"),
        ("(NP (PU () (NN 茶) (PU )))", "(NP (PU -LRB-) (NN 茶) (PU -RRB-))"),
        ('(S ($( ") (VVIMP geh) ($( )))', '(S ($-LRB- ") (VVIMP geh) ($-LRB- -RRB-))'),
        ("(S (NP (DT (the)) (NN (dog))) (VBZ (barks)))", DOG),
        ("(S (NN (rumah sakit)) (JJ (besar)))", "(S (NN (X rumah) (X sakit)) (JJ besar))"),
        ("(SBAR (0) (S (CD (0)) (VB (ada))))", "(SBAR (-NONE- 0) (S (CD 0) (VB ada)))"),
        (f"1\t{DOG}\nwsj_2\t{DOG}\n3. {DOG}", "\n".join([DOG] * 3)),
        (DOG.lower(), None),
        ("(Satz (Gruppe (ART der) (NN Hund)) (VVFIN bellt))", None),
        ("\n".join(["(фраза (имя (мест мой) (сущ пёс)) (глаг лает))"] * 10), None),
        (f"{DOG}\n(())\n(ROOT)\nSENTENCE_SKIPPED_OR_UNPARSABLE\nNone", DOG + "\n(X )" * 4),
        (f"/*\nA query (of ours\n*/\n/~*\nthe dog barks\n(1)\n*~/\n// one\n{DOG}", DOG),
        ("((show me) (ID cards))", "(X (X (X show) (X me)) (X (X ID) (X cards)))"),
        ("(a (big (dog)))", "(X (X a) (X (X big) (X (X dog))))"),
    ],
)
def test_notations(read, text, expected):
    assert written(read(text)) == (expected or text)


def test_a_verb_is_not_taken_for_a_label(read):
    with pytest.raises(InputError, match="whether 'top' is a label or a word"):
        read("(top (the cake) (with cream))")
    with pytest.raises(InputError, match="line 2: this comment is never closed"):
        read(f"{DOG}\n/*\n{DOG}")


def test_icepahc(read):
    trees = read(
        "( (VERSION (FORMAT dash)))\n\n( (CODE <P_1>) (ID SAGA,.0))\n\n"
        "( (IP-MAT (NP-SBJ *con*-D)\n\t(VBDI Sá-sjá)\n\t(CODE {COM:illegible})\n"
        "\t(NP-OB1 (N-A hest$-hestur) (D-A $inn-hinn)\n"
        "\t\t(CP-REL (WNP-1 0) (C 0) (IP-SUB (NP-SBJ *T*-1) (VBDI kom-koma) (NUM 0-0))))\n"
        "\t(NPR-D Norður-Noregi-norður-noregur)\n\t(, <dash/>-<dash/>) (. .-.))\n  (ID 1250.SAGA.NAR-SAG,.1))\n"
    )
    assert written(spoken(trees)) == (
        "(X (IP (VBDI Sá) (NP (N-A hest) (D-A inn) (CP (IP (VBDI kom) (NUM 0)))) (NPR-D Norður-Noregi)))"
    )


def test_keyaki(read):
    trees = read(
        "( (IP-MAT (NP-SBJ *speaker+hearer*)\n (PP (NP (N 茶)) (P を))\n (NP-OB1 *を*)\n (VB 飲む))\n (ID 1_a;JP))"
    )
    assert written(spoken(trees)) == "(X (IP (PP (NP (N 茶)) (P を)) (VB 飲む)))"


def test_a_folder_has_packed_trees_once_and_no_pictures(tmp_path):
    for name in "a.psd.gz", "b.trees.gz":
        (tmp_path / name).write_bytes(gzip.compress(DOG.encode()))
    (tmp_path / "b.trees").write_text(DOG)
    (tmp_path / "thumbnail.psd").write_bytes(b"8BPS\0\1\xff")
    assert [file.name for file in tree_files(tmp_path)] == ["a.psd.gz", "b.trees"]
    assert written(read_trees(tmp_path)) == f"{DOG}\n{DOG}"


def test_random_trees_as_nltk_collapses_and_indents_them(read):
    random = Random(0)

    def grow(depth):
        if not depth or random.random() < 0.25:
            return nltk.Tree("NN", [random.choice(["tea", "a-b", r":\)", r"\(", "ID", "None"])])
        return nltk.Tree(random.choice(["S", "NP-SBJ", "VP"]), [grow(depth - 1) for _ in range(random.randint(1, 3))])

    trees = [nltk.Tree("S", [grow(4), grow(4)]) for _ in range(200)]
    expected = "\n".join(tree.pformat(10**6) for tree in trees).replace(r"\(", "-LRB-").replace(r"\)", "-RRB-")
    for tree in trees:
        tree.collapse_unary()
    assert written(read("\n".join(tree.pformat(random.choice([30, 70, 10**6])) for tree in trees))) == expected
