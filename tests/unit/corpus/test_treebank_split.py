"""A treebank in the config: how it is read and split, and what it defines."""

import tarfile
from itertools import product
from pathlib import Path

import pytest

from vidgram.base.errors import InputError
from vidgram.base.settings import overlay
from vidgram.evaluation.trees import read_trees
from vidgram.harvest.treebank.parts import take_parts
from vidgram.harvest.treebank.reading import spoken_trees
from vidgram.harvest.treebank.settings import SplitSettings
from vidgram.harvest.treebank.split import harvest_split, held_out_trees, split_treebank
from vidgram.study.doctor import examine
from vidgram.study.layers import load_study
from vidgram.study.steps import Steps
from vidgram.subtitles.report import HarvestReport
from vidgram.subtitles.settings import HarvestSettings
from vidgram.text.selection import EVERY_VIDEO, Selection
from vidgram.text.sentences import read_sentences

CONFIGS = Path(__file__).parents[3] / "configs"
NOUNS = ["owls", "newts", "moles", "crabs", "geese", "wasps"]
TREES = [
    f"( (S (NP-SBJ (N {one})) (VP (V {verb}) (NP (-NONE- *T*-1)) (NP (N {other}))) (. .)) (ID 7))"
    for one, verb, other in product(NOUNS, ["see", "fear", "feed"], NOUNS)
]
SMALL = SplitSettings(dev=10, test=20)
OWN = {
    "study": "mine",
    "data": "data",
    "treebanks": {"xx": {"label": "Xish", "language": "ja", "references": "invented", "trees": ["x.psd"]}},
    "experiments": [{"systems": ["c-pcfg", "ceiling"], "corpus": "xx", "benchmarks": ["xx-test"]}],
}


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def written(name, trees):
    (path := Path(name)).parent.mkdir(exist_ok=True)
    path.write_text("\n".join(trees) + "\n", encoding="utf-8")
    return path


def parts(folder):
    """The sentences of each, in lower case."""
    held_out = ([" ".join(tree.words).lower() for tree in held_out_trees(folder, part)] for part in ("test", "dev"))
    return *held_out, (folder / "train.txt").read_text(encoding="utf-8").lower().splitlines()


def read(path, **settings):
    return [tree.brackets() for tree in spoken_trees(path, SplitSettings(**settings), HarvestReport())]


def test_no_sentence_is_in_two_parts_and_every_tree_is_counted():
    repeats = [tree.replace("(N owls)", "(N Owls)") for tree in TREES]
    others = ["( (S (V go) (ADV home)))", "( (S (. !)))", "( (S (V go) (N home) (ADV now))))"]
    report = split_treebank([written("a.mrg", [*TREES, *repeats, *others])], Path("out"), SMALL)
    test, dev, text = parts(Path("out"))
    assert (len(set(test)), len(set(dev)), len(text)) == (20, 10, 2 * 78 + 1)
    assert len({*test, *dev, *text}) == 108 + 1 and "go home" in text
    assert {len(sentence.split()) for sentence in test + dev} == {3}
    held_out = {"test_tree": 20, "development_tree": 10, "same_as_a_held_out_tree": 30}
    assert report.dropped["sentences"] == held_out | {"no_words": 1, "malformed": 1}
    assert report.dropped["leaves"] == {"trace": 216, "punctuation": 217}


def test_the_split_depends_on_the_words_alone():
    split_treebank([written("a.mrg", TREES)], Path("one"), SMALL)
    with tarfile.open("b.tar.gz", "w:gz") as archive:
        archive.add(written("z.psd", TREES[:49:-1]))
        archive.add(written("README.txt", ["No trees :)"]))
    split_treebank([Path("b.tar.gz"), written("folder/y.ptb", TREES[49::-1]).parent], Path("other"), SMALL)
    assert parts(Path("one")) == parts(Path("other"))
    # Published scores rest on this order, that of BLAKE2b.
    assert parts(Path("one"))[0][:2] == ["wasps fear wasps", "wasps see crabs"]


def test_trees_that_give_only_their_words_are_never_held_out_and_repeat_none_that_is():
    scored, further = written("a.mrg", TREES[:31]), written("b.mrg", TREES)
    split_treebank([scored], Path("out"), SMALL, [further])
    test, dev, text = parts(Path("out"))
    assert {*test, *dev} < {" ".join(tree.words[:2] + tree.words[3:4]) for tree in read_trees(scored)}
    assert len(text) == 1 + 78 and not {*test, *dev} & {*text}


def test_the_mirror_image_has_the_same_sentences_and_phrases_from_right_to_left():
    split_treebank([written("a.mrg", TREES)], out := Path("out"), SMALL)
    tree, image = next(held_out_trees(out, "test")), next(held_out_trees(out, "test", mirrored=True))
    one, verb, other = tree.words
    assert image.brackets() == f"(X (S (VP (NP (N {other})) (V {verb})) (NP (N {one}))))"
    for mirrored in (False, True):
        harvest_split(out, Path(f"{mirrored}.jsonl"), HarvestSettings(), EVERY_VIDEO, mirrored)
    plain, images = (list(read_sentences(Path(f"{mirrored}.jsonl"))) for mirrored in (False, True))
    assert len(plain) == 78 and [(s.id, s.words[::-1]) for s in plain] == [(s.id, s.words) for s in images]


def test_shards_count_the_held_out_trees_once():
    split_treebank([written("a.mrg", TREES)], out := Path("out"), SMALL)
    shards = (harvest_split(out, Path(f"{at}.jsonl"), HarvestSettings(), Selection(at, 3)) for at in range(3))
    whole = HarvestReport.merge(shards)
    assert (whole.kept["files"], whole.kept["sentences"], whole.dropped["sentences"].total()) == (1, 78, 30)


def test_a_leaf_with_layers_gives_the_word_of_the_named_one():
    tree = "( (S (NP {gloss=owl (bird)}{own=ulu }) (VP {own=uçar}{gloss=flies}) (. {own=.}{gloss=.})) )"
    path = written("0.train", [tree])
    assert read(path, word_layer="own") == ["(X (S (NP ulu) (VP uçar)))"]
    for layer in (None, "other"):
        with pytest.raises(InputError, match=r"0.train, line 1: a leaf has the layers gloss, own.*word_layer"):
            read(path, word_layer=layer)


def test_lemmas_and_the_marks_of_cut_words_go():
    tree = "( (IP-MAT (CODE <P_1>) (NP-SBJ (N-N Sæ<dash>ugla$-sæugla) (D-N $n-hinn)) (VBPI sefur-sofa)) (ID X,.1))"
    assert read(written("a.psd", [tree])) == ["(X (IP (NP (N-N Sæ-ugla) (D-N n)) (VBPI sefur)))"]


@pytest.mark.parametrize(
    ("name", "trees", "message"),
    [
        ("in/a.mrg", TREES[:29] * 2, "29 different sentences have 3 to 40 words.*Lower"),
        ("in/a.mrg", TREES[:30], "too few for .* text to train on"),
        ("in/a.txt", TREES, r"holds no tree.*patterns.*\*\.mrg"),
        ("in/a.mrg", [*TREES, TREES[0] + ")", TREES[0] + ")"], "2 of 110 trees cannot be read.*a.mrg, line 109"),
    ],
)
def test_a_treebank_that_cannot_be_split_is_refused(name, trees, message):
    with pytest.raises(InputError, match=message):
        split_treebank([written(name, trees).parent], Path("out"), SMALL)


def test_the_doctor_asks_for_the_trees_and_for_no_segmenter():
    found = {finding.subject: finding.state for finding in examine(load_study(OWN))}
    assert found.keys() == {"data/x.psd", "disk"} and found["data/x.psd"] == "MISSING"


@pytest.mark.parametrize("names", [["languages.yaml"], ["languages.yaml", "languages-dev.yaml"]])
def test_the_study_of_languages_downloads_all_that_it_reads(names):
    study = load_study({}, [CONFIGS / name for name in names])
    inputs = [finding for finding in examine(study) if finding.subject not in ("disk", "downloads")]
    treebanks, encoders = inputs[:7], inputs[7:]
    assert {finding.state for finding in treebanks} == {"to fetch"}
    # An encoder may be in the machine's cache already.
    assert len(encoders) == 2 and {finding.state for finding in encoders} <= {"to fetch", "ok"}
    scored = {name.rpartition("-")[2] for benchmarks in study.benchmarks.values() for name in benchmarks}
    assert scored == {"dev" if names[1:] else "test"}


def test_only_what_decides_the_split_makes_it_again():
    def identity(**changes):
        return Steps(load_study(overlay(OWN, {"treebanks": {"xx": changes}}))).split_treebank("xx").identity

    assert identity() == identity(label="Other", references="others", mirror_image=True) != identity(test=5)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"treebanks": {"xx": {"mirror_imag": True}}}, "treebanks.xx: unknown key 'mirror_imag'; did you mean"),
        ({"corpora": {"xx": {"text": ["talk"]}}}, "corpora.xx: a treebank of this name"),
        ({"benchmarks": {"xx-test": {"trees": "a.mrg"}}}, "benchmarks.xx-test: a treebank gives"),
        ({"experiments": [{"systems": ["auto"], "corpus": "xx-mirrored"}]}, "'xx-mirrored' is not defined"),
    ],
)
def test_a_bad_config_is_refused(changes, message):
    with pytest.raises(InputError, match=message):
        load_study(overlay(OWN, changes))


def test_a_system_of_the_users_may_still_be_named_ceiling():
    assert "ceiling/seed-0" in load_study(OWN).runs
    assert "ceiling/xx/all/seed-1110" in load_study(OWN | {"systems": {"ceiling": {"label": "Mine"}}}).runs


PARTS = {"train": ["0[12]/*.mrg"], "dev": ["dev.txt"], "test": ["03/*.mrg"]}


@pytest.mark.parametrize("packed", [False, True])
def test_a_treebanks_own_parts_are_kept_whole_and_in_order(packed):
    Path("bank").mkdir()
    sections = {"02/b.mrg": TREES[1:2], "01/A.MRG": TREES[:1], "03/c.mrg": [TREES[0], "( (S (V go) (. !)) )", TREES[0]]}
    for name, trees in (sections | {"04/d.mrg": ["(not read"]}).items():
        written(f"bank/{name}", trees)
    with tarfile.open("bank.tar", "w") as archive:
        for name in (*sections, "04/d.mrg"):
            archive.add(f"bank/{name}")
    paths = [Path("bank.tar" if packed else "bank"), written("dev.txt", TREES[2:3])]
    report = take_parts(paths, Path(), SplitSettings(parts=PARTS), [written("more.mrg", TREES[3:4])])
    same = "owls see owls"
    assert parts(Path()) == ([same, "go", same], ["owls see moles"], [same, "owls see newts", "owls see crabs"])
    assert report.dropped["files"] == {"in_no_part": 1}
    assert report.dropped["sentences"] == {"test_tree": 3, "development_tree": 1}


def test_parts_that_overlap_or_are_empty_or_would_be_cut_are_refused():
    paths = [written("01/a.mrg", TREES), written("dev.txt", TREES)]
    with pytest.raises(InputError, match="the part `test` has no tree"):
        take_parts(paths, Path(), SplitSettings(parts=PARTS))
    with pytest.raises(InputError, match=r"a\.mrg is in the parts train and test"):
        take_parts(paths, Path(), SplitSettings(parts=PARTS | {"test": ["*.mrg"]}))
    with pytest.raises(InputError, match="remove `max_words`"):
        SplitSettings.check({"parts": PARTS, "max_words": 10})
