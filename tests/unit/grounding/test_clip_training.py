"""From videos to a trained model, and what is made with one."""

import json
import math
import shutil
import signal
from itertools import permutations

import numpy as np
import pytest
import torch
import transformers
from PIL import Image
from safetensors.torch import load_file

from tests.miniature_weights import S3D_FILE, build_weights
from vidgram.base.errors import InputError
from vidgram.base.settings import overlay
from vidgram.cli import main
from vidgram.datasets.benchmarks import read_captions
from vidgram.datasets.dataset import SENTENCES, Dataset, build_dataset
from vidgram.evaluation.trees import Span, Tree
from vidgram.example.crowds import generate_crowds
from vidgram.grounding.grounder import Grounder
from vidgram.grounding.model import load_model
from vidgram.grounding.pictures import ground
from vidgram.grounding.retrieval import score_retrieval
from vidgram.grounding.scores import recalled, recalled_by_chance
from vidgram.grounding.settings import ClipRun, OptimiserSettings
from vidgram.grounding.step import Step
from vidgram.grounding.train import held_out_sentences, train_comma
from vidgram.neural.compute import ComputeSettings
from vidgram.neural.hardware import choose
from vidgram.text.sentences import Sentence, read_sentences
from vidgram.video.catalogue import catalogue_videos
from vidgram.video.clips import Clips, index_clips
from vidgram.video.encoders import load_encoder
from vidgram.video.extract import extract_features
from vidgram.video.settings import EncoderSettings

CPU, COMPUTE = choose("cpu", "float32"), ComputeSettings(device="cpu", precision="float32")
S3D = {"kind": "s3d-grid", "frames": 2, "size": 64, "rows_per_video": 2}
RUN = {
    "model": {"size": 8},
    "training": {"epochs": 2, "batch_size": 6, "warm_up": 2, "learning_rate": 0.01},
    "encoder": {"kind": "toy-grid"},
    "text_encoder": {"kind": "mil-nce", "label": "", "embedding_size": 8, "hidden_size": 8},
    "held_out": 0.25,
}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    generate_crowds(folder := tmp_path_factory.mktemp("crowds"), training=4, validation=0, scenes=6)
    build_dataset(read_captions(folder / "captions.json", "youcook2"), folder / "dataset")
    catalogue_videos([f"crowd00{n}" for n in range(4)], folder / "videos", folder / "catalogue.json")
    build_weights(folder)
    return folder


def extracted(data, folder, encoder):
    store, index = folder / "store", folder / "index"
    extract_features(data / "catalogue.json", data / "videos", {"": EncoderSettings(**encoder)}, {"": store}, None, CPU)
    index_clips(read_sentences(data / "dataset" / SENTENCES), [store], index)
    return Clips(index, [store])


@pytest.fixture(scope="module")
def clips(data):
    return extracted(data, data, RUN["encoder"])


def train(data, clips, output, seed=1, **changes):
    train_comma(data / "dataset", clips, output, ClipRun(**overlay(RUN, changes)), COMPUTE, seed=seed)
    return (output / "comma.safetensors").read_bytes()


@pytest.fixture(scope="module")
def model(data, clips):
    train(data, clips, data / "model")
    return data / "model"


def test_a_terminated_run_resumes_to_the_weights_of_an_unbroken_one(data, clips, model, tmp_path, monkeypatch):
    take = Step.__call__

    def stop_in_step_4(step, indices):
        take(step, indices)
        if step.taken == 4:
            signal.raise_signal(signal.SIGTERM)

    monkeypatch.setattr(Step, "__call__", stop_in_step_4)
    with pytest.raises(InputError, match="Stopped after step 4 of 6"):
        train(data, clips, tmp_path)
    assert train(data, clips, tmp_path) == (model / "comma.safetensors").read_bytes()
    assert json.loads((tmp_path / "run.json").read_text())["resumed_at"] == [4]
    monkeypatch.undo()
    assert train(data, clips, tmp_path, shuffled=True) != (model / "comma.safetensors").read_bytes()


def test_held_out_videos_are_whole_and_never_trained_on(data, model):
    numbers, sentences = zip(*held_out_sentences(data / "dataset", 0.25), strict=True)
    assert (numbers, len({sentence.video for sentence in sentences})) == (tuple(range(18, 24)), 1)
    assert json.loads((model / "run.json").read_text())["sentences"] == 18
    with pytest.raises(InputError, match="leaves none"):
        next(held_out_sentences(data / "dataset", 0.01))


def test_retrieval_equals_sorting_the_scores(data, clips, model):
    network, held_out = load_model(model, CPU), [s.words for _, s in held_out_sentences(data / "dataset", 0.5)]
    with torch.no_grad():
        scores = network(clips[np.arange(12, 24)][:, 4], held_out)
    ranks = [side.argsort(1, descending=True).argsort(1).diagonal().numpy() for side in (scores.T, scores)]
    found = score_retrieval(network, data / "dataset", clips, 0.5)
    assert list(found.values.values()) == pytest.approx([100 * (r < k).sum() / 12 for r in ranks for k in (1, 5, 10)])
    assert list(found.baselines["Chance"].values()) == pytest.approx([100 * k / 12 for k in (1, 5, 10)] * 2)


def test_chance_is_the_mean_over_all_orders_and_a_tie_is_no_hit():
    right = np.array([1, 0, 0, 1, 0, 0, 0], bool)
    by_order = [recalled(np.array(order), right) for order in permutations(range(7))]
    assert recalled_by_chance(right) == pytest.approx(np.mean(by_order, 0))
    assert recalled(np.zeros(7), right) == recalled(np.full(7, np.nan), right) == [False, False, True]


@pytest.mark.parametrize(
    ("settings", "rates"),
    [
        ({"warm_up": 2}, [0.5, 1, 1, (2 + math.sqrt(2)) / 4, 0.5, (2 - math.sqrt(2)) / 4]),
        ({"warm_up": "epoch", "decay": "none"}, [1 / 3, 2 / 3, 1, 1, 1, 1]),
    ],
)
def test_each_step_has_its_rate_and_a_batch_is_the_mean_of_its_groups(settings, rates):
    line, groups, used = torch.nn.Linear(1, 1, bias=False), [], []

    def loss(group):
        groups.append(len(group))
        return line.weight.sum() * group.mean()

    step = Step(
        line, loss, OptimiserSettings(epochs=2, batch_size=5, group_size=3, learning_rate=1, **settings), 15, CPU
    )
    for _ in rates:
        step(np.arange(5))
        used.append(step.optimiser.param_groups[0]["lr"])
    assert used == pytest.approx(rates)
    assert (groups[:2], line.weight.grad.item()) == ([3, 2], pytest.approx(2))


@pytest.mark.parametrize("tuned", [False, True])
def test_mil_nces_layers_change_only_if_they_are_tuned(data, tmp_path, tuned):
    weights = str(data / S3D_FILE)
    encoder = S3D | {"weights": weights, "layer": "mixed_5b" if tuned else "mixed_5c"}
    text = {"weights": weights, "dictionary": str(data / "weights/s3d_dict.npy")}
    clips = extracted(data, tmp_path, encoder)
    assert clips.grid == [1, 2, 2, 832 if tuned else 1024]
    training = {"epochs": 1, "learning_rate": 1e-4}
    train(data, clips, tmp_path, encoder=encoder, text_encoder=text, model={"tune_text": tuned}, training=training)
    before, after = torch.load(weights), load_file(tmp_path / "comma.safetensors")
    assert torch.equal(after["text.word_embd.weight"], before["text_module.word_embd.weight"])
    assert torch.equal(after["text.fc1.weight"], before["text_module.fc1.weight"]) != tuned
    if tuned:
        change = after["last_block.conv_b0.conv1.weight"] - before["mixed_5c.conv_b0.conv1.weight"]
        assert 0 < change.abs().max() < 1e-3
    known, corpus = np.load(text["dictionary"]), Dataset(data / "dataset")
    unknown = sum(corpus.words[token] not in known for token in corpus.tokens[: corpus.offsets[18]])
    assert json.loads((tmp_path / "run.json").read_text())["dropped"]["words outside the dictionary"] == unknown > 0


def test_a_transformers_grid_is_its_patches_in_reading_order(data):
    encoder = load_encoder(EncoderSettings(kind="image-grid", weights=str(data / "weights/tiny-clip"), size=32))
    clips = torch.rand(1, 1, 3, 20, 90, generator=torch.Generator().manual_seed(0))
    pixels = encoder.prepare(clips)
    tower = transformers.CLIPVisionModel.from_pretrained(data / "weights/tiny-clip")
    torch.testing.assert_close(encoder(pixels)[0, 0, 1, 0], tower(pixels[0]).last_hidden_state[0, 3])
    clips[..., :3] = 0
    assert not torch.equal(encoder.prepare(clips), pixels), "the frame's edge was cropped"


def test_frozen_words_do_not_depend_on_their_batch(data, clips, tmp_path):
    train(data, clips, tmp_path, text_encoder={"kind": "frozen", "weights": str(data / "weights/tiny-bert")})
    alone, _ = load_model(tmp_path, CPU).text([["red", "square"]])
    together, mask = load_model(tmp_path, CPU).text([["red", "square"], ["the", "blue", "circle", "moves"]])
    assert mask.sum(1).tolist() == [2, 4]
    torch.testing.assert_close(together[0, :2], alone[0], atol=2e-3, rtol=0)


def test_an_encoder_without_a_grid_is_refused(data, tmp_path):
    with pytest.raises(InputError, match="needs a GridEncoder"):
        train(data, extracted(data, tmp_path, {"kind": "toy-colour"}), tmp_path)


def test_each_constituent_gets_the_heat_of_its_own_words_on_the_stored_grid(data, clips, model):
    class Parser:
        def parse(self, sentences):
            return [Tree(sentences[0], (Span(1, 3), Span(0, 5), Span(3, 5), Span(0, 3)))]

    first = next(read_sentences(data / "dataset" / SENTENCES))
    network, narration = load_model(model, CPU), Sentence("", "", 1, 2, ("the", "red", "square", "x", "y"))
    rows = ground(Grounder(network, "scaled"), data / f"videos/{first.video}.mp4", narration, Parser())
    assert [row.phrase for row in rows] == ["the red square x y", "the red square", "red square"]
    (moment,) = rows[2].moments
    expected = network.heat(clips.one(np.array([0]), 0), [("red", "square")], "scaled")[0]
    np.testing.assert_allclose(
        moment.heat[2], torch.nn.functional.interpolate(expected, 64, mode="bilinear")[0, 0], 1e-4
    )


def test_the_command_writes_a_picture(data, model, tmp_path, capsys):
    arguments = [
        model,
        data / "videos/crowd000.mp4",
        "The RED $\\bad$ square!",
        "--frames",
        3,
        "-o",
        tmp_path / "a.png",
    ]
    Image.new("RGB", (8, 8)).save(tmp_path / "a.png")
    main(["ground", *map(str, arguments)])
    assert Image.open(tmp_path / "a.png").width > 3 * 150
    assert "does not know" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"phrase": "zebra"}, "knows no word"),
        ({"video": "captions.json"}, "cannot be read as a video"),
        ({"options": ["--start", "99"]}, "lasts 30 s"),
        ({"options": ["-o", "video.mp4"]}, "must end in .png"),
        ({"saved": {"digests": 1}}, "is damaged"),
        ({"saved": {"version": 2}}, "format version 2"),
        ({"saved": {"model": {"size": 9}}}, "is damaged"),
        ({"saved": {"encoder": {"kind": "this:Encoder"}}}, "If you trust it"),
    ],
)
def test_the_command_names_a_fault_and_writes_nothing(data, model, tmp_path, monkeypatch, capsys, change, message):
    saved = shutil.copytree(model, tmp_path / "model") / "comma.json"
    saved.write_text(json.dumps(overlay(json.loads(saved.read_text()), change.get("saved", {}))))
    monkeypatch.chdir(tmp_path)
    video = data / change.get("video", "videos/crowd000.mp4")
    with pytest.raises(SystemExit):
        main(["ground", "model", str(video), change.get("phrase", "red"), *change.get("options", [])])
    assert message in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


def test_a_changed_model_is_refused_and_one_without_digests_opens(model, tmp_path):
    folder, hardware = shutil.copytree(model, tmp_path / "model"), choose("cpu", "float32")
    description, weights = json.loads((folder / "comma.json").read_text()), (folder / "comma.safetensors").read_bytes()

    (folder / "comma.json").write_text(json.dumps(description | {"dictionary": description["dictionary"][::-1]}))
    with pytest.raises(InputError, match="its words are not those that were saved"):
        load_model(folder, hardware)

    (folder / "comma.json").write_text(json.dumps(description))
    (folder / "comma.safetensors").write_bytes(weights[:-3] + bytes([weights[-3] ^ 1]) + weights[-2:])
    with pytest.raises(InputError, match="its weights are not those that were saved"):
        load_model(folder, hardware)

    del description["digests"]
    (folder / "comma.json").write_text(json.dumps(description))
    (folder / "comma.safetensors").write_bytes(weights)
    torch.testing.assert_close(load_model(folder, hardware).state_dict(), load_model(model, hardware).state_dict())


def test_a_model_whose_swap_was_stopped_is_the_new_one(model, tmp_path):
    shutil.copytree(model, tmp_path / ".new")
    (tmp_path / ".new/comma.json").rename(tmp_path / "comma.json")
    (tmp_path / "comma.safetensors").write_bytes(b"the old weights")
    assert load_model(tmp_path, choose("cpu", "float32")).blueprint.dictionary


@pytest.mark.parametrize(
    ("output", "message"), [("still.png", "the input"), ("link.png", "the input"), ("clip.png", "no PNG")]
)
def test_the_command_replaces_only_an_earlier_picture(model, tmp_path, monkeypatch, capsys, output, message):
    monkeypatch.chdir(tmp_path)
    Image.new("RGB", (8, 8)).save("still.png")
    (tmp_path / "link.png").symlink_to("still.png")
    (tmp_path / "clip.png").write_bytes(b"a misnamed video")
    before = (tmp_path / output).read_bytes()
    with pytest.raises(SystemExit):
        main(["ground", str(model), "still.png", "red", "-o", output])
    assert message in capsys.readouterr().err
    assert (tmp_path / output).read_bytes() == before


@pytest.mark.parametrize("normalise", [False, True])
def test_normalised_features_give_the_same_scores_at_any_scale(clips, model, normalise):
    network, grids = load_model(model, CPU, {"model": {"normalise": normalise}}), clips.one(np.arange(2), 0)
    scores = [network(scale * grids, [["the", "ring", "rises"]]) for scale in (1, 50)]
    assert torch.allclose(*scores, rtol=1e-4) == normalise
