"""What the recipe auto reads from a text: endings, classes of words, cues, and the panel that learns from them."""

import io
import itertools
import json
import random
import tarfile
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
import torch

from tests.models import random_dataset
from tests.unit.training.test_focus import dataset_of, taught
from tests.unit.training.test_run import record
from tools.cue_weights.dependencies import read_conllu
from tools.cue_weights.fitting import expected_f1, fit_weights
from vidgram.base.errors import InputError
from vidgram.recipes.run import train
from vidgram.recipes.teaching import teach
from vidgram.sources.registry import load_sources
from vidgram.teachers import classes, cues
from vidgram.teachers.classes import WordClasses
from vidgram.teachers.counts import Counts
from vidgram.teachers.cue_weights import FITTED_ON, choose_set, weight_sets
from vidgram.teachers.panel import Panel
from vidgram.teachers.teacher import Lesson
from vidgram.text.vocabulary import Vocabulary


def lesson_of(folder, mirrored=False):
    draw = random.Random(0)
    texts = [f"we v{draw.randrange(30)}ed the n{draw.randrange(60)} in a n{draw.randrange(60)}" for _ in range(300)]
    dataset = dataset_of(folder, *(" ".join(text.split()[:: -1 if mirrored else 1]) for text in texts))
    return Lesson(
        dataset=dataset, size=300, numbers=np.arange(300), vocabulary=Vocabulary.commonest(dataset.counts, 99)
    )


def test_rare_words_are_known_by_their_longest_common_ending():
    stems = ["".join(letters) for letters in itertools.product("bcdfgh", "klmnpr")]
    counts = {"the": 500, "sing": 3, "zoo": 2} | {stem + ending: 1 for stem in stems for ending in ("ing", "s")}
    vocabulary = Vocabulary.commonest(counts, 100, rare_count=2)
    assert vocabulary.words == ("<unknown>", "the", "<unknown-ing>", "<unknown-s>", "sing")
    assert vocabulary.encode(["Singing", "sing", "things", "zoo"]) == [2, 4, 3, 0]
    assert Vocabulary.commonest(counts, 3).encode(["singing", "zoo"]) == [0, 3]


def test_posteriors_of_classes_equal_an_enumeration():
    text = np.random.default_rng(0).integers(5, size=400)
    model, words = WordClasses(text, 4, 3, 5, np.random.default_rng(0)), [2, 0, 3]
    expected = torch.zeros(5, 3)
    for inner in itertools.product(range(3), repeat=3):
        path = [0, *inner, 0]
        expected[range(5), path] += model.follows[path[:-1], path[1:]].prod() * model.emits[words, inner].prod()
    torch.testing.assert_close(model.posteriors(np.array([words]))[0], expected / expected[0].sum())


@pytest.mark.parametrize("teacher", [Counts(), Panel(grammars=2)], ids=["counts", "panel"])
@pytest.mark.parametrize("mirrored", [False, True])
def test_the_direction_and_the_phrases_of_a_text_and_of_its_mirror_image_are_found(tmp_path, teacher, mirrored):
    lesson = lesson_of(tmp_path / "text", mirrored)
    assert lesson.cues.direction * (-1 if mirrored else 1) > 0.8
    mean = np.mean([table for _, table in teacher.span_scores(lesson)], 0)
    mean = mean[::-1, ::-1].T if mirrored else mean
    assert mean[4, 7] > 0.5 > max(mean[1, 3], mean[0, 5])


def test_given_mirrored_classes_the_cues_of_a_mirrored_text_are_exactly_mirrored(tmp_path):
    plain, mirrored = (lesson_of(tmp_path / str(way), way).cues for way in (False, True))
    for model, other in zip(plain._models, mirrored._models, strict=True):
        model.shares = torch.linalg.matrix_power(model.follows.double(), 100_000).mean(0).float()
        model.shares /= model.shares.sum()
        other.follows, other.emits = (model.follows * model.shares[:, None] / model.shares).T, model.emits
        other.shares = model.shares
    for each in (plain, mirrored):
        each._traits = list(map(cues._traits, each._models))
    numbers = np.arange(20)
    expected = plain.scores(numbers)[:, ::-1, ::-1].transpose(0, 2, 1)
    assert np.triu(mirrored.scores(numbers), 2) == pytest.approx(np.triu(expected, 2), abs=1e-2)


def test_a_panel_depends_on_the_seed_and_on_nothing_else(tmp_path):
    lesson = replace(lesson_of(tmp_path / "text"), numbers=np.arange(20))
    first, again, other = (next(Panel(1).span_scores(replace(lesson, seed=seed)))[1] for seed in (1, 1, 2))
    assert (first == again).all() and (first != other).any()
    with pytest.raises(InputError, match="1 or more"):
        Panel(0)


def conllu(sentence):
    rows = (entry.split("/") for entry in sentence.split())
    return [f"{n}\t{word}\t_\t_\t_\t_\t{head}\t{relation}\t_\t_" for n, (word, head, relation) in enumerate(rows, 1)]


def test_dependencies_become_phrases_in_layers():
    plain = "we/3/nsubj can/3/aux add/0/root salt/3/obj and/6/cc oil/4/conj to/9/case the/9/det pan/3/obl ./3/punct"
    crossing = "a/3/obj b/4/nsubj c/4/ccomp d/0/root"
    first, second = read_conllu(["# a comment", *conllu(plain), "", "", *conllu(crossing)])
    assert first.words[-1] == "pan" and not second.spans
    assert [span[:2] for span in first.spans] == [(0, 9), (1, 9), (2, 9), (3, 6), (6, 9), (7, 9)]


def test_the_gradient_of_the_expected_f1_equals_finite_differences():
    draw = np.random.default_rng(0)
    examples, point = [(draw.normal(size=(3, 6, 6, 4)), np.triu(draw.random((3, 6, 6)), 2))], draw.normal(size=4)
    f1, gradient = expected_f1(examples, point)
    slopes = [(expected_f1(examples, point + step)[0] - f1) / 1e-6 for step in 1e-6 * np.eye(4)]
    assert gradient == pytest.approx(slopes, abs=1e-3)


def treebank(path, pattern, sentences=100):
    lines = [[*conllu(pattern.format(verb=n % 9, noun=n % 31)), ""] for n in range(sentences)]
    with tarfile.open(path, "w:gz") as archive:
        entry, content = tarfile.TarInfo("ud/a.conllu"), "\n".join(itertools.chain(*lines)).encode()
        entry.size = len(content)
        archive.addfile(entry, io.BytesIO(content))
    return path


def test_fitted_weights_follow_the_treebanks_that_they_saw_and_no_other(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(classes, "_ROWS", 4)
    caplog.set_level("INFO")
    # The same words have their phrases at the right edge in one treebank, and at the left edge in the other.
    right = treebank(tmp_path / "right.tar.gz", "we/2/nsubj v{verb}/0/root the/4/det n{noun}/2/obj")
    left = treebank(tmp_path / "left.tar.gz", "we/2/det v{verb}/0/root the/2/obj n{noun}/2/nsubj")
    fit_weights({"fr": right, "ko": left}, tmp_path / "weights.tsv")
    fitted = pd.read_csv(tmp_path / "weights.tsv", sep="\t", index_col="cue")
    assert list(fitted) == ["all", "without-fr", "without-ko", "signs", "unfitted"]
    assert fitted["without-fr"]["~span ends the sentence"] < 0 < fitted["without-ko"]["~span ends the sentence"]
    assert fitted["unfitted"].to_dict() == weight_sets()["unfitted"]
    assert " 0.0 with without-fr" in caplog.text and " 0.0 with without-ko" in caplog.text


def test_the_table_has_a_set_without_each_treebank_of_the_fit():
    treebanks = {name for name in load_sources() if name.startswith("ud-")}
    assert treebanks == {f"ud-{language.lower()}" for language in FITTED_ON.values()}
    assert list(weight_sets()) == ["all", *(f"without-{code}" for code in FITTED_ON), "signs", "unfitted"]


@pytest.mark.parametrize(
    ("language", "asked", "expected", "words"),
    [
        ("en", None, "all", "fitted on treebanks of nine other languages"),
        ("tr", None, "all", "fitted on treebanks of nine other languages"),
        ("fr", None, "without-fr", "fitted on treebanks of eight other languages"),
        ("nb", None, "without-no", "eight other languages"),
        ("est", None, "without-et", "eight other languages"),
        ("eus", None, "without-eu", "eight other languages"),
        ("fr", "all", "all", "nine languages, French among them"),
        ("sv", "without-no", "without-no", "eight languages, Swedish among them"),
        ("en", "signs", "signs", "only its signs fitted on treebanks of nine other languages"),
        ("fr", "unfitted", "unfitted", "no fitted weights"),
    ],
)
def test_the_weights_never_saw_the_language_unless_asked_and_the_prior_says_so(language, asked, expected, words):
    assert choose_set(asked, language) == expected
    assert Counts(cue_weights=asked).prior_in(language).endswith(words)


@pytest.mark.usefixtures("hasty_classes")
@pytest.mark.parametrize("teacher", [Counts, partial(Panel, 1)], ids=["counts", "panel"])
def test_a_teacher_scores_with_the_chosen_weights(tmp_path, teacher):
    lesson = replace(lesson_of(tmp_path / "text"), numbers=np.arange(20), scratch=tmp_path)

    def scores(language, **options):
        return next(teacher(**options).marginals(replace(lesson, language=language)))[1].tobytes()

    assert scores("en") == scores("fr", cue_weights="all") != scores("fr") == scores("en", cue_weights="without-fr")
    assert scores("en") != scores("en", cue_weights="unfitted")
    with pytest.raises(InputError, match=r"one of all, without-eu, .* not 'none'"):
        scores("en", cue_weights="none")


@pytest.mark.usefixtures("hasty_classes")
def test_a_run_reports_the_prior_of_the_scores_that_it_learned_from(tmp_path):
    task = replace(taught(random_dataset(tmp_path / "data", 40)), language="fr")
    teach(task, task.settings.voters()["counts"], tmp_path / "scores", tmp_path / "scratch")
    train(task, tmp_path / "new", [tmp_path / "scores"])
    assert record(tmp_path / "new")["prior"].endswith("eight other languages")
    # Scores of vidgram 0.2 state no prior, and had the weights of all nine languages.
    stored = tmp_path / "scores" / "teacher.json"
    stored.write_text(
        json.dumps({key: value for key, value in json.loads(stored.read_text()).items() if key != "prior"})
    )
    train(task, tmp_path / "old", [tmp_path / "scores"])
    assert "nine" in record(tmp_path / "old")["prior"]
