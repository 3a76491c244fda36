"""The recipe `best`, and the controls."""

import json
import logging
import math
import signal

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

import vidgram
from tests.models import PTC, SMALL, SMALL_MATCHING, WORDS, RandomClips, random_dataset
from tests.unit.training.test_run import record, signal_in_step
from vidgram.base.errors import InputError
from vidgram.cli import main
from vidgram.datasets.dataset import Dataset, build_dataset
from vidgram.evaluation.baselines import baseline_trees
from vidgram.evaluation.trees import Span, Tree
from vidgram.grammar.language_model import SentenceEmbedder
from vidgram.neural.compute import ComputeSettings
from vidgram.neural.hardware import choose
from vidgram.recipes.assessment import branching
from vidgram.recipes.run import train
from vidgram.recipes.settings import TrainingSettings
from vidgram.recipes.voting_grammar import train_teacher
from vidgram.teachers.grammars import MARGINALS
from vidgram.teachers.priors import ending_scores
from vidgram.teachers.teacher import Lesson
from vidgram.teachers.vote import Vote
from vidgram.text.sentences import Sentence
from vidgram.text.vocabulary import Vocabulary
from vidgram.training.batches import ShuffledClips, batches_by_length, words_of

COMPUTE = ComputeSettings(device="cpu", precision="float32")
SIZES = {"nonterminals": 4, "preterminals": 6, "symbol_size": 12}


def best(**changes):
    return TrainingSettings(**{"recipe": "best", "grammar": SIZES, "batch_size": 8} | changes)


def dataset_of(folder, *texts):
    build_dataset([Sentence(str(i), "", None, None, tuple(text.split())) for i, text in enumerate(texts)], folder)
    return Dataset(folder)


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    return random_dataset(tmp_path_factory.mktemp("data") / "dataset")


@pytest.fixture(scope="module")
def teachers(dataset, tmp_path_factory):
    folders = [tmp_path_factory.mktemp("teacher") for _ in range(best().focus.teachers)]
    for number, folder in enumerate(folders):
        train_teacher(dataset, folder, best(), COMPUTE, number=number)
    return folders


def test_batches_by_length_hold_each_sentence_once(dataset):
    batches = batches_by_length(dataset, np.arange(45), 4, seed=1)
    assert sorted(np.concatenate(batches)) == list(range(45))
    assert (np.diff(dataset.lengths(np.concatenate(batches))) >= 0).all()


@pytest.mark.parametrize("batches", ["random", "by-length"])
def test_long_sentences_are_counted_and_leave_no_trace_in_teachers_or_student(tmp_path, batches):
    settings = best(max_words=3, batches=batches, focus={"teachers": 1, "ending_weight": 0})
    for name, long in (("one", "a a b b c"), ("other", "b c a b a")):
        dataset = dataset_of(tmp_path / name, *["a b c", long, "b a", "a c b", long] * 4)
        train_teacher(dataset, tmp_path / name / "teacher", settings, COMPUTE, number=0)
        train(dataset, tmp_path / name / "run", settings, COMPUTE, seed=1, teachers=[tmp_path / name / "teacher"])
    assert record(tmp_path / "one/run")["too_long"] == 8
    assert len({(tmp_path / name / "run/grammar.safetensors").read_bytes() for name in ("one", "other")}) == 1
    with pytest.raises(InputError, match="All 1 sentences have more than 3 words"):
        train_teacher(dataset_of(tmp_path / "long", "a b c d"), tmp_path / "none", settings, COMPUTE, number=0)


def test_ending_scores_by_hand(tmp_path):
    dataset = dataset_of(tmp_path / "d", *["the pan", "pan the pan"] * 4)
    scores = ending_scores(dataset, Vocabulary.commonest(dataset.counts, 9), 8)
    # 8 of 20 words end a sentence: none of the 8 `the`, and 8 of the 12 `pan`.
    assert scores == pytest.approx([math.log(4 / 18 / 0.4), math.log(12 / 22 / 0.4)])


@pytest.mark.parametrize(
    ("settings", "endings", "span"),
    [
        ({}, [0, -1, 0], [0, 2]),
        ({"right_edge_bonus": 0.12}, [0, 0, 0], [0, 2]),
        ({"right_edge_bonus": 0.15}, [0, 0, 0], [1, 3]),
        ({"ending_weight": 0.3}, [0, -1, 0], [1, 3]),
        ({"ending_weight": 0.3, "right_edge_bonus": -0.08}, [0, -1, 0], [0, 2]),
        ({"ending_weight": 1}, [0, 0, 9], [0, 2]),
        ({"ending_weight": 1, "right_edge_bonus": 0.4}, [0, 9, 0], [0, 2]),
        ({"ending_weight": 1, "right_edge_bonus": 0.5}, [0, 9, 0], [1, 3]),
    ],
)
def test_the_vote_weighs_mean_marginals_against_the_priors(tmp_path, monkeypatch, settings, endings, span):
    dataset, folders = dataset_of(tmp_path / "d", "a b c"), [tmp_path / "first", tmp_path / "second"]
    for folder, left in zip(folders, (0.9, 0.3), strict=True):
        table = np.zeros((4, 4))
        table[0, 2], table[1, 3], table[0, 3] = left, 1 - left, 1
        folder.mkdir()
        np.save(folder / MARGINALS, table.ravel())
    monkeypatch.setattr("vidgram.teachers.priors.ending_scores", lambda *_: np.array(endings))
    lesson = Lesson(dataset=dataset, size=1, numbers=np.arange(1), vocabulary=Vocabulary([]), grammars=folders)
    vote = Vote(lesson, TrainingSettings(focus={"teachers": 2} | settings).voters(), 1)
    assert vote.trees[0].tolist() == [[0, 3], span]


def test_a_teacher_stores_its_own_marginals(dataset, teachers):
    tables = vidgram.load(teachers[1], precision="float32").span_marginals(words_of(dataset, range(len(dataset))))
    assert np.load(teachers[1] / MARGINALS) == pytest.approx(np.concatenate(tables, None), abs=1e-3)


@pytest.mark.parametrize(("bonus", "side"), [(9, "right"), (-9, "left")])
def test_a_grammar_that_follows_the_vote_into_a_collapse_is_trained_again(
    dataset, teachers, tmp_path, caplog, bonus, side
):
    settings = best(epochs=8, learning_rate=0.03, focus={"right_edge_bonus": bonus, "strength": 4})
    with caplog.at_level(logging.WARNING):
        train(dataset, tmp_path, settings, COMPUTE, seed=1, teachers=teachers)
    made = record(tmp_path)
    assert f"those of {side}-branching" in caplog.text
    assert max(made["left_branching"], made["right_branching"]) < 90
    assert "without priors" in made["remedies"][1] and made["prior"] == ""


def test_a_grammar_that_always_collapses_is_not_saved(dataset, teachers, tmp_path, monkeypatch):
    monkeypatch.setattr("vidgram.recipes.run.collapse", lambda *_: "right")
    with pytest.raises(InputError, match="collapsed to right-branching in each of 4 attempts"):
        train(dataset, tmp_path, best(), COMPUTE, seed=1, teachers=teachers)
    assert not list(tmp_path.glob("[!.]*"))


def test_a_focused_runs_curve_is_a_likelihood(dataset, teachers, tmp_path):
    train(dataset, tmp_path, best(), COMPUTE, seed=1, teachers=teachers)
    sentences, point = words_of(dataset, range(len(dataset))), record(tmp_path)["curve"][-1]
    nats = -sum(vidgram.load(tmp_path, precision="float32").log_probabilities(sentences)) / len(dataset.tokens)
    assert point["nats_per_word"] == pytest.approx(nats, abs=1e-4)
    assert point["focused_nats_per_word"] < nats - 0.5


@pytest.mark.parametrize("place", [0, 1])
def test_a_student_starts_from_the_likelier_teacher(tmp_path, place):
    dataset = dataset_of(tmp_path / "d", *["a b c", "a c"] * 40)
    for name, rate in (("learned", 0.03), ("idle", 1e-9)):
        train_teacher(dataset, tmp_path / name, best(learning_rate=rate), COMPUTE, number=0)
    folders = [tmp_path / "idle"]
    folders.insert(place, tmp_path / "learned")
    for name, warm in (("warm", True), ("cold", False)):
        settings = best(learning_rate=1e-9, focus={"warm_start": warm})
        train(dataset, tmp_path / name, settings, COMPUTE, seed=1, teachers=folders)
    learned, warm, cold = (load_file(tmp_path / name / "grammar.safetensors") for name in ("learned", "warm", "cold"))
    torch.testing.assert_close(warm, learned)
    assert not torch.allclose(cold["binary.weight"], learned["binary.weight"], atol=0.01)
    assert record(tmp_path / "warm")["started_from_teacher"] == place
    assert "started_from_teacher" not in record(tmp_path / "cold")


def test_a_grammar_of_the_recipe_parses_by_minimum_risk_unless_told(dataset, teachers):
    parser, sentences = vidgram.load(teachers[0]), words_of(dataset, range(len(dataset)))
    assert parser.parse(sentences) == parser.parse(sentences, "minimum-risk") != parser.parse(sentences, "viterbi")


def test_branching_counts_shared_spans():
    mixed = Tree(tuple("abcd"), (Span(0, 4), Span(0, 2), Span(2, 4)))
    trees = [mixed, *baseline_trees("right", ["abcd"])]
    assert branching(trees) == {"left_branching": 25, "right_branching": 75}


def test_the_command_does_every_stage_resumes_and_leaves_one_grammar(dataset, tmp_path, monkeypatch, capsys):
    text = tmp_path / "text.txt"
    text.write_text("".join(" ".join(words) + "\n" for words in words_of(dataset, range(len(dataset)))))
    small = [f"--set=grammar.{key}={value}" for key, value in SIZES.items()]

    def command(folder):
        main(["train", str(text), "-o", str(tmp_path / folder), "--recipe", "best", "--tokenized", *small])
        return (tmp_path / folder / "grammar.safetensors").read_bytes()

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        signal_in_step(patch.setattr, 3, signal.SIGTERM)
        command("stopped")
    assert command("stopped") == command("whole")
    assert capsys.readouterr().err.count("is trained already") == 1
    assert {path.name for path in (tmp_path / "stopped").iterdir()} - {".lock"} == {
        "grammar.json",
        "grammar.safetensors",
        "run.json",
    }
    assert record(tmp_path / "whole")["teachers_seconds"] > 0


def test_case_21_held_out_sentences_are_scored_and_never_trained_on(tmp_path):
    dataset, settings = random_dataset(tmp_path / "d", 20), TrainingSettings(grammar=SMALL)
    train(dataset, tmp_path / "held", settings.model_copy(update={"held_out": 0.25}), COMPUTE, seed=1)
    train(dataset, tmp_path / "scale", settings, COMPUTE, seed=1, sentences=15)
    train(dataset, tmp_path / "all", settings, COMPUTE, seed=1)
    held, scale = ((tmp_path / name / "grammar.safetensors").read_bytes() for name in ("held", "scale"))
    assert held == scale
    unseen = words_of(dataset, range(15, 20))
    nats = -sum(vidgram.load(tmp_path / "held", precision="float32").log_probabilities(unseen)) / sum(map(len, unseen))
    assert record(tmp_path / "held")["held_out_nats_per_word"] == pytest.approx(nats, abs=1e-3)
    assert "held_out_nats_per_word" not in record(tmp_path / "all")


def test_shuffled_videos_keep_the_clips_and_change_their_sentences(dataset, tmp_path):
    clips, rows = RandomClips(len(dataset), 3), np.arange(40)
    dealt = ShuffledClips(clips, 40, seed=1)[rows][:, 0, 0]
    assert sorted(dealt) == sorted(clips[rows][:, 0, 0])
    assert (dealt == clips[rows][:, 0, 0]).mean() < 0.2
    for shuffled in (False, True):
        settings = TrainingSettings(grammar=SMALL, matching=SMALL_MATCHING, shuffled_videos=shuffled)
        train(dataset, tmp_path / str(shuffled), settings, COMPUTE, seed=1, matcher=PTC, clips=[clips])
    assert record(tmp_path / "True")["curve"][0]["matching"] != record(tmp_path / "False")["curve"][0]["matching"]


@pytest.fixture
def language_model(tmp_path):
    import transformers

    vocabulary = {word: index for index, word in enumerate(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "okra", *WORDS])}
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 8}
    torch.manual_seed(0)
    transformers.BertModel(transformers.BertConfig(vocab_size=40, **sizes)).save_pretrained(tmp_path / "bert")
    transformers.BertTokenizer(vocab=vocabulary).save_pretrained(tmp_path / "bert")
    return str(tmp_path / "bert")


def test_an_embedding_is_the_mean_of_its_own_states(language_model):
    embedder = SentenceEmbedder(language_model, choose("cpu", "float32"))
    alone = embedder.model(**embedder.tokenizer("w1 w2", return_tensors="pt")).last_hidden_state.mean(1)
    torch.testing.assert_close(embedder([["w1", "w2"], WORDS[:9]])[:1], alone)


def test_lc_pcfg_reads_the_language_model_and_does_not_store_it(dataset, tmp_path, language_model):
    settings = TrainingSettings(grammar=SIZES | {"language_model": language_model})
    train(dataset, tmp_path / "lc", settings, COMPUTE, seed=1)
    parts = {name.split(".")[0] for name in load_file(tmp_path / "lc/grammar.safetensors")}
    assert parts == {"symbol", "from_embedding", "root", "binary", "emission"}
    # The grammar knows neither word, and the language model knows one.
    okra, kale = vidgram.load(tmp_path / "lc", precision="float32").log_probabilities([["w1", "okra"], ["w1", "kale"]])
    assert okra != kale
    description = tmp_path / "lc/grammar.json"
    description.write_text(description.read_text().replace(json.dumps(language_model), json.dumps(str(tmp_path))))
    with pytest.raises(InputError, match="cannot be loaded as a language model"):
        vidgram.load(tmp_path / "lc")
