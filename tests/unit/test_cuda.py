"""Whatever takes a GPU by default gives there what it gives on the CPU. These need neither spaCy nor FFmpeg.

The training step has its own such tests, in training/test_step.py and training/test_run.py.
"""

import json
import pickle
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

import vidgram
from tests.miniature_weights import CORE, SPAN_ENCODERS, build_weights, write_text_encoder
from tests.models import SMALL, WORDS, random_dataset
from vidgram.grounding.model import load_model
from vidgram.grounding.settings import ClipRun
from vidgram.grounding.train import train_comma
from vidgram.matching.phrases import TextTower
from vidgram.neural.compute import ComputeSettings
from vidgram.neural.hardware import choose
from vidgram.punctuators.english import ENGLISH
from vidgram.punctuators.reader import Reader
from vidgram.recipes.run import train
from vidgram.recipes.settings import TrainingSettings
from vidgram.recipes.task import Task
from vidgram.video.encoders import SoundEncoder, load_encoder
from vidgram.video.extract import encode_rows
from vidgram.video.frames import samples_per_row
from vidgram.video.settings import EncoderSettings

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")

GPU = "cuda"
SPOKEN = "now we put the seeds in the ground and then we water them with a glorping can until the soil is wet"
SENTENCES = [SPOKEN.split()[:length] for length in (1, 2, 8, 13, 22)]


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    return random_dataset(tmp_path_factory.mktemp("data") / "dataset", 200)


@pytest.fixture(scope="module")
def miniatures(tmp_path_factory):
    build_weights(folder := tmp_path_factory.mktemp("miniatures"))
    return folder


def assert_near(found, wanted, share=0.05):
    """The default is for bfloat16."""
    assert np.linalg.norm(found - wanted) <= share * np.linalg.norm(wanted)


def assert_same_marginals(found, wanted, sentences, share):
    for tables in zip(found.span_marginals(sentences), wanted.span_marginals(sentences), strict=True):
        assert_near(*tables, share)


@pytest.mark.parametrize("grammar", ["en", ["en", "en"]], ids=["one", "ensemble"])
@pytest.mark.parametrize("sentences", [SENTENCES, SENTENCES[-1:]], ids=["batch", "lone"])
def test_the_packages_grammar_parses_alike(grammar, sentences):
    found, wanted = (vidgram.load(grammar, device=device) for device in (GPU, "cpu"))
    assert found.parse(sentences) == wanted.parse(sentences)
    assert_same_marginals(found, wanted, sentences, 1e-4)


def test_the_packages_grammar_gives_the_same_probabilities_and_samples():
    found, wanted = (vidgram.load("en", device=device) for device in (GPU, "cpu"))
    assert found.parse(SENTENCES, "viterbi") == wanted.parse(SENTENCES, "viterbi")
    assert pickle.loads(pickle.dumps(found)).parse(SENTENCES) == wanted.parse(SENTENCES)
    assert_allclose(found.log_probabilities(SENTENCES), wanted.log_probabilities(SENTENCES), rtol=1e-4)
    assert_allclose(found.surprisals(SENTENCES)[-1], wanted.surprisals(SENTENCES)[-1], atol=1e-3)
    assert found.sample(3, seed=1) == wanted.sample(3, seed=1)


@pytest.mark.parametrize("recipe", ["auto", "pretrained", "released", "language model"])
def test_a_grammar_that_a_gpu_trained_parses_alike_on_the_cpu(dataset, tmp_path, monkeypatch, recipe):
    monkeypatch.setattr("vidgram.recipes.pretrained._GENERATED", 60)
    monkeypatch.setattr("vidgram.teachers.classes._MIN_STEPS", 2)
    encoder = write_text_encoder(tmp_path / "encoder")
    given = {
        "auto": {"recipe": "auto", "min_steps": 20},
        "pretrained": {"recipe": "pretrained", "min_steps": 20, "probe": {"encoder": encoder}},
        "released": {"grammar": SMALL.model_dump()},
        "language model": {"grammar": SMALL.model_dump() | {"language_model": encoder}},
    }[recipe]
    train(Task(dataset, TrainingSettings.check(given), ComputeSettings(device=GPU), seed=1), tmp_path / "grammar")
    assert json.loads((tmp_path / "grammar/run.json").read_text())["device"] == GPU
    found, wanted = (vidgram.load(tmp_path / "grammar", device=device, precision="float32") for device in (GPU, "cpu"))
    sentences = [WORDS[:7], WORDS[10:14]]
    # A CPU runs the probe's encoder in 8-bit integers.
    assert_same_marginals(found, wanted, sentences, 0.05 if recipe == "pretrained" else 1e-3)
    assert [len(tree.spans) for tree in found.parse(sentences)] == [6, 3]


def test_the_punctuator_reads_alike():
    found = Reader.load(ENGLISH).for_reading(choose(GPU)).read(SPOKEN.split() * 20).exp()
    assert (found - Reader.load(ENGLISH).read(SPOKEN.split() * 20).exp()).abs().max() < 0.05


@pytest.mark.parametrize("name", CORE)
def test_an_encoder_gives_the_same_features(miniatures, name):
    files = {key: str(miniatures / file) for key in ("weights", "vectors") if (file := CORE[name].get(key))}
    settings = EncoderSettings(**CORE[name] | files)
    encoder = load_encoder(settings)
    shape = (samples_per_row(settings),) if isinstance(encoder, SoundEncoder) else (settings.frames_seen, 3, 48, 64)
    rows = encoder.prepare(torch.rand(2, *shape, generator=torch.Generator().manual_seed(0)))
    wanted = encode_rows(encoder, rows, choose("cpu", "float32"))
    assert_near(encode_rows(encoder.to(GPU), rows, choose(GPU, "float32")), wanted, 0.01)
    assert np.isfinite(encode_rows(encoder, rows, choose(GPU))).all()


@pytest.mark.parametrize("name", ["clip", "tinybert"])
def test_a_text_tower_gives_the_same_vectors(miniatures, name):
    weights, phrases = str(miniatures / SPAN_ENCODERS[name]["weights"]), ["red square", "a whisk"]
    found, wanted = (TextTower(weights, hardware) for hardware in (choose(GPU), choose("cpu", "float32")))
    assert_near(found.encode(phrases), wanted.encode(phrases))


@pytest.mark.parametrize("text", ["mil-nce", "frozen"])
def test_comma_learns_and_points_alike(dataset, miniatures, tmp_path, text):
    grids = np.random.default_rng(0).standard_normal((len(dataset), 1 * 3 * 3 * 4), np.float32)
    clips = SimpleNamespace(grid=(1, 3, 3, 4), digest="random", one=lambda numbers, _: grids[numbers])
    words = {
        "mil-nce": {"embedding_size": 8, "hidden_size": 8},
        "frozen": {"weights": str(miniatures / SPAN_ENCODERS["tinybert"]["weights"])},
    }[text]
    run = ClipRun(
        model={"size": 8},
        training={"epochs": 8, "batch_size": 20, "warm_up": 2, "learning_rate": 0.01},
        encoder={"kind": "toy-grid"},
        text_encoder={"kind": text, "label": "", **words},
    )
    train_comma(dataset.folder, clips, tmp_path, run, ComputeSettings(device=GPU), seed=1)
    curve = json.loads((tmp_path / "run.json").read_text())["curve"]
    assert curve[-1]["loss"] < curve[0]["loss"]
    found, wanted = (load_model(tmp_path, choose(device, "float32")) for device in (GPU, "cpu"))
    assert_near(*(model.heat(grids[:2], [WORDS[:3], WORDS[3:5]], "scaled") for model in (found, wanted)), 1e-3)
