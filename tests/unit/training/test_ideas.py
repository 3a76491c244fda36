"""The manual's page on trying an idea: own parts, watching a run, and going on from a saved grammar."""

import random
import signal
from pathlib import Path

import numpy as np
import pytest

import vidgram
from tests.ideas import blocks, copy_parts
from tests.unit.training.test_run import record, signal_in_step
from vidgram.base.errors import InputError
from vidgram.base.settings import overlay
from vidgram.cli import main
from vidgram.evaluation.scoring import score
from vidgram.evaluation.trees import read_trees

pytestmark = pytest.mark.usefixtures("hasty_classes")

_random = random.Random(0)
NOUNS = ["leek", "pan", "red onion", "big pot"]
TEXT = [f"{_random.choice(['cut', 'put'])} the {_random.choice(NOUNS)} in a {_random.choice(NOUNS)}" for _ in range(40)]
SMALL = {"grammar": {"nonterminals": 4, "preterminals": 6, "symbol_size": 12}, "batch_size": 8, "epochs": 4}


@pytest.fixture
def systems(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("dev.trees").write_text("(S (V cut) (NP (D the) (N pot)) (PP (P in) (NP (D a) (N leek))) (. .))\n")
    return copy_parts(tmp_path)


def train(name, *layers):
    return vidgram.train(TEXT, name, language="en", precision="float32", **overlay(SMALL, *layers))


def weights(folder):
    return Path(folder, "grammar.safetensors").read_bytes()


def test_the_manuals_family_learns_with_its_options(systems):
    parser = train("plain", systems["plain"]["training"], {"learning_rate": 0.1})
    first, last = (point["nats_per_word"] for point in record(Path("plain"))["curve"])
    assert len(parser.grammar.root) == 10 and last < first


def test_the_manuals_teacher_is_followed(systems):
    def after_articles(weight):
        teachers = {"mine": {"weight": weight}}
        parser = train(f"{weight}", systems["articles"]["training"], {"teachers": teachers, "learning_rate": 0.03})
        return parser.span_marginals([["cut", "the", "pan", "in", "a", "leek"]])[0][:, [2, 5]].sum()

    assert after_articles(5) < 0.5 and after_articles(-5) > 1.5


def test_the_manuals_objective_does_what_it_says_and_nothing_at_weight_0(systems):
    def doubt(name, objectives):
        grammar = {"latent_size": 2, "hidden_size": 4, "embedding_size": 4}
        parser = train(
            name, {"recipe": "released", "grammar": grammar, "objectives": objectives, "learning_rate": 0.01}
        )
        return sum((table * (1 - table)).sum() for table in parser.span_marginals(map(str.split, TEXT)))

    mine = systems["decisive"]["training"]["objectives"]["mine"]
    assert doubt("with", {"mine": mine | {"weight": 20}}) < 0.8 * doubt("without", {})
    doubt("zero", {"mine": mine | {"weight": 0}})
    assert weights("zero") == weights("without")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"teachers": {"count": {}}}, "'count' is not one of counts, panel"),
        ({"teachers": {"mine": "absent:Teacher"}}, "absent:Teacher cannot be imported"),
        ({"teachers": {"mine": "decisive:Decisive"}}, "not a subclass of vidgram.teachers.teacher.Teacher"),
        ({"teachers": {"mine": {"kind": "articles:Articles", "options": {"word": []}}}}, "do not fit Articles"),
        ({"development": {"every": 2}}, "nothing to watch"),
    ],
)
def test_a_part_that_does_not_fit_is_named(systems, settings, message):
    with pytest.raises(InputError, match=message):
        train("out", settings)


def test_watching_changes_no_weight_and_each_kept_grammar_has_its_figures(systems):
    train("plain")
    train("watched", {"development": {"trees": "dev.trees", "every": 5, "keep": True}})
    points = record(Path("watched"))["development"]
    assert [point["step"] for point in points] == [5, 10, 15, 20]
    assert weights("plain") == weights("watched") == weights("watched/checkpoints/step-20")
    words, kept = (
        ["cut", "the", "pot", "in", "a", "leek"],
        vidgram.load("watched/checkpoints/step-5", precision="float32"),
    )
    assert points[0]["nats_per_word"] == pytest.approx(-kept.log_probabilities([words])[0] / 6, abs=1e-3)
    assert points[0]["s_f1"] == pytest.approx(score(read_trees(Path("dev.trees")), kept.parse([words])).s_f1, abs=0.01)


def test_patience_stops_a_run_and_returns_its_likeliest_grammar_after_a_resume_too(systems):
    settings = {"epochs": 40, "learning_rate": 0.05, "development": {"trees": "dev.trees", "every": 2, "patience": 2}}
    parser, made = train("whole", settings), record(Path("whole"))
    nats = [point["nats_per_word"] for point in made["development"]]
    assert made["steps"] == made["chosen_step"] + 4 < 200 and np.argmin(nats) == len(nats) - 3
    words = ["cut", "the", "pot", "in", "a", "leek"]
    assert -parser.log_probabilities([words])[0] / 6 == pytest.approx(min(nats), abs=1e-3)
    with pytest.MonkeyPatch.context() as patch, pytest.raises(InputError, match="Stopped"):
        signal_in_step(patch.setattr, made["chosen_step"] + 2, signal.SIGTERM)
        train("stopped", settings)
    train("stopped", settings)
    assert weights("stopped") == weights("whole") and not list(Path("whole").glob("checkpoints*"))


TIED = """
import torch
from vidgram.training.objective import Objective

class Tied(Objective):
    def __init__(self, context, rate=1.0, on=True):
        super().__init__()
        assert rate == 0.001 and on is False
        self.a, self.b = torch.nn.Linear(1, 1), torch.nn.Linear(1, 1)
        self.b.weight = self.a.weight

    def loss(self, batch, forest):
        return 0 * forest.log_likelihood
"""


def test_the_command_reads_options_as_meant_and_notices_an_edit_to_a_users_code(systems, capsys):
    Path("tied.py").write_text(TIED)
    Path("text").write_text("\n".join(TEXT))
    entry = "objectives.mine={kind: 'tied:Tied', options: {rate: 1e-3, on: no}}"
    command = ["train", "text", "-o", "out", "--epochs=2", "--checkpoint-every=1", "--set", entry]
    main(command := [*command, "--set=grammar.symbol_size=4"])
    Path("tied.py").write_text(TIED.replace("0 * forest", "1 * forest"))
    with pytest.raises(SystemExit):
        main(command)
    assert "the code or weights that it reads differ" in capsys.readouterr().err


def test_kept_stages_spare_a_users_files_and_pass_on_what_chose_them(systems):
    Path("out/checkpoints").mkdir(parents=True)
    Path("out/checkpoints/mine.pt").touch()
    train("out", {"development": {"trees": "dev.trees", "every": 10, "keep": True, "choose": "f1"}})
    assert sorted(path.name for path in Path("out/checkpoints").iterdir()) == ["mine.pt", "step-10", "step-20"]
    train("child", {"start_from": "out"})
    assert record(Path("child"))["start_chosen_on"] == ["dev.trees"]
    train("out", {"force": True})
    assert [path.name for path in Path("out/checkpoints").iterdir()] == ["mine.pt"]
    Path("other").mkdir()
    Path("other/run.json").write_text("{}")
    with pytest.raises(InputError, match="is of no finished grammar"):
        train("other")


def test_a_run_goes_on_from_a_saved_grammar(systems):
    first = train("first", {"learning_rate": 0.03})
    Path("more.txt").write_text("fold in the flour\n")
    main(["train", "more.txt", "-o", "idle", "--start-from", "first", "--epochs", "1", "--set", "learning_rate=1e-9"])
    idle, sentences = vidgram.load("idle", precision="float32"), [text.split() for text in TEXT]
    assert idle.log_probabilities(sentences) == pytest.approx(first.log_probabilities(sentences), abs=1e-3)
    with pytest.raises(InputError, match="a grammar keeps its sizes"):
        train("larger", {"start_from": "first", "grammar": {"nonterminals": 5}})

    Path("sentences.txt").write_text("\n".join(TEXT[:2]))
    Path("first").rename("earlier")
    exec(blocks("Going on from a saved grammar", "python")[0], names := {})
    assert names["second"].vocabulary.words == names["first"].vocabulary.words and weights("second") != weights("first")
