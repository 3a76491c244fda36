"""Training with teachers, and the controls."""

import json
import logging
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
from vidgram.datasets.order import video_rank
from vidgram.evaluation.baselines import baseline_trees
from vidgram.evaluation.trees import Span, Tree
from vidgram.grammar.language_model import SentenceEmbedder
from vidgram.neural.compute import ComputeSettings
from vidgram.neural.hardware import choose
from vidgram.recipes.assessment import branching
from vidgram.recipes.run import train
from vidgram.recipes.settings import TrainingSettings
from vidgram.recipes.task import Task
from vidgram.recipes.teaching import teach
from vidgram.teachers import panel_grammars
from vidgram.teachers.teacher import Teacher
from vidgram.text.sentences import Sentence
from vidgram.training.batches import ShuffledClips, batches_by_length, words_of

pytestmark = pytest.mark.usefixtures("hasty_classes")

COMPUTE = ComputeSettings(device="cpu", precision="float32")
SIZES = {"nonterminals": 4, "preterminals": 6, "symbol_size": 12}


class Lean(Teacher):
    """It votes for trees that branch to one side, as strongly as `direction` lets it."""

    has_direction, prior = True, "lean"

    def __init__(self, side, direction=1):
        self.side, self.direction = side, direction

    def span_scores(self, lesson):
        for number, sentence in enumerate(lesson.sentences):
            table = np.random.default_rng(number).random((len(sentence.words) + 1,) * 2)
            table[np.s_[:, -1] if self.side == "right" else 0] += 9 * self.direction
            yield sentence.id, table


def taught(dataset, **changes):
    settings = {"grammar": SIZES | {"latent_size": 0}, "batch_size": 8, "teachers": {"counts": {}}} | changes
    return Task(dataset, TrainingSettings(**settings), COMPUTE, 1)


def dataset_of(folder, *texts):
    build_dataset([Sentence(str(i), "", None, None, tuple(text.split())) for i, text in enumerate(texts)], folder)
    return Dataset(folder)


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    return random_dataset(tmp_path_factory.mktemp("data") / "dataset")


def test_a_start_refuses_a_temperature_that_it_would_ignore(dataset, tmp_path):
    def task(start, **grammar):
        settings = {"recipe": "auto", "grammar": SIZES | grammar, "epochs": 1, "start_from": start}
        return Task(dataset, TrainingSettings.check(settings | {"teachers": {"panel": {"weight": 0}}}), COMPUTE, 1)

    train(task(None, temperature=2), tmp_path)
    start = str(tmp_path)
    assert task(start).settings.grammar.temperature == task(start, temperature=2).settings.grammar.temperature == 2
    with pytest.raises(InputError, match=r"has grammar\.temperature 2"):
        task(start, temperature=3)


def test_batches_by_length_hold_each_sentence_once(dataset):
    batches = batches_by_length(dataset, np.arange(45), 4, seed=1)
    assert sorted(np.concatenate(batches)) == list(range(45))
    assert (np.diff(dataset.lengths(np.concatenate(batches))) >= 0).all()


@pytest.mark.parametrize("batches", ["random", "by-length"])
def test_long_sentences_are_counted_and_leave_no_trace(tmp_path, batches):
    for name, long in (("one", "a a b b c"), ("other", "b c a b a")):
        dataset = dataset_of(tmp_path / name, *["a b c", long, "b a", "a c b", long] * 4)
        train(taught(dataset, max_words=3, batches=batches, teachers={}), tmp_path / name / "run")
    assert record(tmp_path / "one/run")["too_long"] == 8
    assert len({(tmp_path / name / "run/grammar.safetensors").read_bytes() for name in ("one", "other")}) == 1
    with pytest.raises(InputError, match="All 1 sentences have more than 3 words"):
        train(taught(dataset_of(tmp_path / "long", "a b c d"), max_words=3), tmp_path / "none")


@pytest.mark.parametrize("side", ["right", "left"])
def test_a_grammar_that_follows_the_vote_into_a_collapse_is_trained_again(dataset, tmp_path, caplog, side):
    lean = {"lean": {"kind": f"{__name__}:Lean", "options": {"side": side}}}
    with caplog.at_level(logging.WARNING):
        train(taught(dataset, epochs=8, learning_rate=0.03, focus={"strength": 4}, teachers=lean), tmp_path)
    made = record(tmp_path)
    assert f"those of {side}-branching" in caplog.text
    assert max(made["left_branching"], made["right_branching"]) < 90
    assert "without priors" in made["remedies"][1]


def test_a_grammar_that_always_collapses_is_not_saved(dataset, tmp_path, monkeypatch):
    monkeypatch.setattr("vidgram.recipes.run.collapse", lambda *_: "right")
    with pytest.raises(InputError, match="collapsed to right-branching in each of 4 attempts"):
        train(taught(dataset), tmp_path)
    assert not list(tmp_path.glob("[!.]*"))


def test_a_focused_runs_curve_is_a_likelihood(dataset, tmp_path):
    train(taught(dataset), tmp_path)
    sentences, point = words_of(dataset, range(len(dataset))), record(tmp_path)["curve"][-1]
    nats = -sum(vidgram.load(tmp_path, precision="float32").log_probabilities(sentences)) / len(dataset.tokens)
    assert point["nats_per_word"] == pytest.approx(nats, abs=1e-4)
    assert point["focused_nats_per_word"] < nats - 0.5


def test_stored_scores_give_the_same_grammar_and_no_teacher_is_asked_again(dataset, tmp_path, monkeypatch):
    task = taught(dataset)
    train(task, tmp_path / "alone")
    teach(task, task.settings.voters()["counts"], tmp_path / "scores", tmp_path / "scratch")
    monkeypatch.setattr("vidgram.recipes.run.teach", None)
    train(task, tmp_path / "given", [tmp_path / "scores"])
    assert len({(tmp_path / name / "grammar.safetensors").read_bytes() for name in ("alone", "given")}) == 1


def test_the_scores_of_another_lesson_are_never_used(dataset, tmp_path):
    task, other = taught(dataset), taught(dataset, teachers={"counts": {"options": {"direction": -3}}})
    teach(other, other.settings.voters()["counts"], tmp_path / "scores", tmp_path / "scratch")
    train(task, tmp_path / "given", [tmp_path / "scores"])
    train(task, tmp_path / "alone")
    assert len({(tmp_path / name / "grammar.safetensors").read_bytes() for name in ("alone", "given")}) == 1


def test_a_study_keeps_the_scores_that_its_remedies_asked_for(dataset, tmp_path, monkeypatch):
    task = taught(dataset)
    teach(task, task.settings.voters()["counts"], tmp_path / "scores", tmp_path / "scratch")
    sides = iter(["right", None] * 2)
    monkeypatch.setattr("vidgram.recipes.run.collapse", lambda *_: next(sides))
    train(task, tmp_path / "run", [tmp_path / "scores"])
    monkeypatch.setattr("vidgram.recipes.run.teach", None)
    train(taught(dataset, beta1=0.5), tmp_path / "run", [tmp_path / "scores"])
    assert len(record(tmp_path / "run")["remedies"]) == 1


def test_a_stopped_panel_keeps_its_finished_grammars_and_ends_with_the_same_scores(dataset, tmp_path, monkeypatch):
    task = taught(dataset, teachers={"panel": {"options": {"grammars": 3}}})
    panel, train_one, calls = task.settings.voters()["panel"], panel_grammars._train, []

    def stop_at_the_third(*arguments):
        calls.append(1)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return train_one(*arguments)

    monkeypatch.setattr(panel_grammars, "_train", stop_at_the_third)
    with pytest.raises(KeyboardInterrupt):
        teach(task, panel, tmp_path / "resumed", tmp_path / "scratch")
    teach(task, panel, tmp_path / "resumed", tmp_path / "scratch")
    assert len(calls) == 4 and not (tmp_path / "scratch").exists()
    teach(task, panel, tmp_path / "whole", tmp_path / "scratch")
    assert len({(tmp_path / name / "scores.npy").read_bytes() for name in ("resumed", "whole")}) == 1


def test_branching_counts_shared_spans():
    mixed = Tree(tuple("abcd"), (Span(0, 4), Span(0, 2), Span(2, 4)))
    trees = [mixed, *baseline_trees("right", ["abcd"])]
    assert branching(trees) == {"left_branching": 25, "right_branching": 75}


def test_the_command_does_every_stage_resumes_and_leaves_one_grammar(dataset, tmp_path, monkeypatch, capsys):
    text = tmp_path / "text.txt"
    text.write_text("".join(" ".join(words) + "\n" for words in words_of(dataset, range(len(dataset)))))
    small = [f"--set=grammar.{key}={value}" for key, value in SIZES.items()]

    def command(folder):
        main(["train", str(text), "-o", str(tmp_path / folder), "--epochs=4", "--tokenized", *small])
        return (tmp_path / folder / "grammar.safetensors").read_bytes()

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        signal_in_step(patch.setattr, 3, signal.SIGTERM)
        command("stopped")
    assert command("stopped") == command("whole")
    assert capsys.readouterr().err.count("The teacher panel scores") == 2
    assert {path.name for path in (tmp_path / "stopped").iterdir()} - {".lock"} == {
        "grammar.json",
        "grammar.safetensors",
        "run.json",
    }
    assert record(tmp_path / "whole")["teachers_seconds"] > 0


def test_case_21_held_out_sentences_are_scored_and_never_trained_on(tmp_path):
    dataset, settings = random_dataset(tmp_path / "d", 20), TrainingSettings(grammar=SMALL)
    train(Task(dataset, settings.model_copy(update={"held_out": 0.25}), COMPUTE, 1), tmp_path / "held")
    train(Task(dataset, settings, COMPUTE, 1, scale=15), tmp_path / "scale")
    train(Task(dataset, settings, COMPUTE, 1), tmp_path / "all")
    held, scale = ((tmp_path / name / "grammar.safetensors").read_bytes() for name in ("held", "scale"))
    assert held == scale
    unseen = words_of(dataset, range(15, 20))
    nats = -sum(vidgram.load(tmp_path / "held", precision="float32").log_probabilities(unseen)) / sum(map(len, unseen))
    assert record(tmp_path / "held")["held_out_nats_per_word"] == pytest.approx(nats, abs=1e-3)
    assert "held_out_nats_per_word" not in record(tmp_path / "all")


@pytest.mark.parametrize("most", [10_000, 100])
def test_the_held_out_likelihood_is_of_all_held_out_videos(tmp_path, monkeypatch, most):
    """The last videos have short sentences, which would give quite another figure."""
    monkeypatch.setattr("vidgram.recipes.assessment._MEASURED", most)
    videos = sorted(map(str, range(120)), key=video_rank)
    texts = {video: "a b" if place >= 100 else "c a d b e f" for place, video in enumerate(videos)}
    build_dataset(
        [Sentence("", v, None, None, tuple(t.split())) for v, t in texts.items() for _ in range(10)], tmp_path / "d"
    )
    dataset = Dataset(tmp_path / "d")
    train(Task(dataset, TrainingSettings(grammar=SMALL, learning_rate=0.05), COMPUTE, 1, scale=200), tmp_path)
    parser = vidgram.load(tmp_path, precision="float32")

    def nats(numbers):
        sentences = words_of(dataset, numbers)
        return -sum(parser.log_probabilities(sentences)) / sum(map(len, sentences))

    assert record(tmp_path)["held_out_nats_per_word"] == pytest.approx(nats(range(200, 1200)), abs=1e-3)
    assert abs(nats(range(1000, 1200)) - nats(range(200, 1200))) > 0.1


def test_shuffled_videos_keep_the_clips_and_change_their_sentences(dataset, tmp_path):
    clips, rows = RandomClips(len(dataset), 3), np.arange(40)
    dealt = ShuffledClips(clips, 40, seed=1)[rows][:, 0, 0]
    assert sorted(dealt) == sorted(clips[rows][:, 0, 0])
    assert (dealt == clips[rows][:, 0, 0]).mean() < 0.2
    for shuffled in (False, True):
        settings = TrainingSettings(grammar=SMALL, matching=SMALL_MATCHING, shuffled_videos=shuffled)
        train(Task(dataset, settings, COMPUTE, 1, matcher=PTC, clips=[clips]), tmp_path / str(shuffled))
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
    train(Task(dataset, settings, COMPUTE, 1), tmp_path / "lc")
    parts = {name.split(".")[0] for name in load_file(tmp_path / "lc/grammar.safetensors")}
    assert parts == {"symbol", "from_embedding", "root", "binary", "emission"}
    # The grammar knows neither word, and the language model knows one.
    okra, kale = vidgram.load(tmp_path / "lc", precision="float32").log_probabilities([["w1", "okra"], ["w1", "kale"]])
    assert okra != kale
    description = tmp_path / "lc/grammar.json"
    description.write_text(description.read_text().replace(json.dumps(language_model), json.dumps(str(tmp_path))))
    with pytest.raises(InputError, match="cannot be loaded as a language model"):
        vidgram.load(tmp_path / "lc")
