import itertools
import json
import os
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import filelock
import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from tests.models import MODELS, SMALL, SMALL_MATCHING, RandomClips, random_dataset
from vidgram import load
from vidgram.base.errors import InputError
from vidgram.base.run_files import CHECKPOINT
from vidgram.base.settings import Settings
from vidgram.evaluation.baselines import baseline_trees
from vidgram.neural.compute import ComputeSettings
from vidgram.recipes.assessment import assess, collapse
from vidgram.recipes.learner import GrammarLearner
from vidgram.recipes.run import train
from vidgram.recipes.settings import TrainingSettings
from vidgram.recipes.task import Task
from vidgram.training import checkpoints
from vidgram.training.batches import epoch_order

SETTINGS = TrainingSettings(grammar=SMALL, matching=SMALL_MATCHING, batch_size=16, epochs=2)
COMPUTE = ComputeSettings(device="cpu", checkpoint_every=2)


def run(dataset, folder, model="c-pcfg", seed=1, settings=SETTINGS, clips=None):
    """Six steps."""
    clips = clips or ([RandomClips(len(dataset), 3)] if MODELS[model] else [])
    train(Task(dataset, settings, COMPUTE, seed, matcher=MODELS[model], clips=clips), folder)
    return (folder / "grammar.safetensors").read_bytes()


def record(folder):
    return json.loads((folder / "run.json").read_text())


def signal_in_step(patch, step, number):
    make, calls = GrammarLearner.__call__, itertools.count(1)

    def make_and_signal(self, indices):
        if next(calls) == step:
            os.kill(os.getpid(), number)
        return make(self, indices)

    patch(GrammarLearner, "__call__", make_and_signal)


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    return random_dataset(tmp_path_factory.mktemp("data") / "dataset")


@pytest.fixture
def stopped(dataset, tmp_path):
    def stop(model="c-pcfg"):
        with pytest.MonkeyPatch.context() as patch, pytest.raises(InputError, match="Stopped after step 3 of 6"):
            signal_in_step(patch.setattr, 3, signal.SIGTERM)
            run(dataset, tmp_path / "run", model)
        assert not (tmp_path / "run/grammar.json").exists()
        return tmp_path / "run"

    return stop


def test_equal_seeds_give_equal_weights_and_others_differ_in_data_order_too(dataset, tmp_path):
    first, again, other = (run(dataset, tmp_path / str(i), seed=seed) for i, seed in enumerate([1, 1, 2]))
    assert first == again != other
    assert len({tuple(epoch_order(20, seed, epoch)) for seed in (1, 2) for epoch in (0, 1)}) == 4


@pytest.mark.parametrize(("weight", "different"), [(0, 1), (0.01, 3)])
@pytest.mark.parametrize("negatives", ["batch", "one"])
def test_matching_changes_the_grammar_by_its_loss_alone(dataset, tmp_path, weight, different, negatives):
    matching = SMALL_MATCHING | {"weight": weight, "negatives": negatives}
    settings = TrainingSettings.check(SETTINGS.model_dump() | {"matching": matching})
    assert len({run(dataset, tmp_path / model, model, settings=settings) for model in MODELS}) == different


def test_a_collapse_is_seen_although_few_sentences_are_held_out(dataset):
    parser = SimpleNamespace(
        parse=lambda sentences: list(baseline_trees("right", sentences)),
        log_probabilities=lambda sentences: [-1.0] * len(sentences),
    )
    findings = assess(parser, dataset, len(dataset) - 2)
    assert (collapse(findings, dataset), findings["held_out_sentences"]) == ("right", 2)


@pytest.mark.parametrize("model", MODELS)
def test_a_terminated_run_resumes_to_the_weights_of_an_unbroken_one(dataset, tmp_path, stopped, model):
    folder = stopped(model)
    assert run(dataset, folder, model) == run(dataset, tmp_path / "unbroken", model)
    resumed, unbroken = record(folder), record(tmp_path / "unbroken")
    assert (resumed["resumed_at"], len(resumed["machines"])) == ([3], 2)
    assert resumed["curve"][-1]["nats_per_word"] == unbroken["curve"][-1]["nats_per_word"]
    assert not (folder / CHECKPOINT).exists()


KILLED = """
import signal, sys, torch
from pathlib import Path
from tests.unit.training.test_run import run, signal_in_step
from vidgram.datasets.dataset import Dataset
torch.set_num_threads(int(sys.argv[4]))
signal_in_step(setattr, 6, signal.SIGKILL)
run(Dataset(Path(sys.argv[1])), Path(sys.argv[2]), sys.argv[3])
"""


@pytest.mark.parametrize("model", MODELS)
def test_a_killed_run_resumes_from_its_last_checkpoint(tmp_path, pytestconfig, model):
    dataset = random_dataset(tmp_path / "dataset")
    arguments = tmp_path / "dataset", tmp_path / "run", model, str(torch.get_num_threads())
    killed = subprocess.run([sys.executable, "-c", KILLED, *arguments], cwd=pytestconfig.rootpath)
    assert killed.returncode == -signal.SIGKILL
    assert run(dataset, tmp_path / "run", model) == run(dataset, tmp_path / "unbroken", model)
    assert record(tmp_path / "run")["resumed_at"] == [4]


@pytest.mark.parametrize(
    ("change", "named"),
    [("seed", "seed was 1 and is now 2"), ("settings", "beta1 was 0.75 and is now 0.5"), ("data", "sentences or")],
)
def test_a_checkpoint_of_another_run_is_neither_used_nor_lost(dataset, tmp_path, stopped, change, named, caplog):
    folder = stopped()
    other = {
        "seed": {"seed": 2},
        "settings": {"settings": SETTINGS.model_copy(update={"beta1": 0.5})},
        "data": {"dataset": random_dataset(tmp_path / "other", seed=1)},
    }
    options = {"dataset": dataset} | other[change]
    assert run(folder=folder, **options) == run(folder=tmp_path / "fresh", **options)
    assert named in caplog.text
    assert run(dataset, folder) == run(dataset, tmp_path / "unbroken")
    assert record(folder)["resumed_at"] == [3]


@pytest.mark.parametrize("damage", ["truncated", "flipped"])
def test_a_damaged_checkpoint_is_never_used(dataset, tmp_path, stopped, caplog, damage):
    path = stopped() / CHECKPOINT
    whole = path.read_bytes()
    path.write_bytes(whole[: len(whole) // 2] + (bytes(len(whole) - len(whole) // 2) if damage == "flipped" else b""))
    assert run(dataset, path.parent) == run(dataset, tmp_path / "fresh")
    assert "truncated or damaged" in caplog.text


def test_a_setting_that_cannot_affect_a_run_leaves_it_its_checkpoint_and_its_grammar(dataset, stopped):
    class TrainingSettingsOfLater(TrainingSettings):
        added: int = 0

    later = TrainingSettingsOfLater(**SETTINGS.model_dump() | {"matching": {"weight": 7}})
    assert "added" not in later.identity() and later.model_copy(update={"added": 1}).identity()["added"] == 1
    folder = stopped()
    run(dataset, folder, settings=later)
    assert record(folder)["resumed_at"] == [3]
    assert not Task(dataset, SETTINGS, COMPUTE, 1).differences_from(folder)


def test_each_class_of_the_first_release_is_still_known_by_its_name():
    def names(group):
        return {group.__name__}.union(*map(names, group.__subclasses__()))

    import vidgram.grounding.model
    import vidgram.study.plan

    table = Path(vidgram.__file__).parent.joinpath("base/first_settings.tsv").read_text().splitlines()
    assert {row.split()[0] for row in table} <= names(Settings)


@pytest.mark.parametrize("damage", ["weights", "words"])
def test_a_grammar_that_was_changed_after_saving_is_refused(dataset, tmp_path, damage):
    weights = run(dataset, tmp_path)
    description = json.loads((tmp_path / "grammar.json").read_text())
    if damage == "weights":
        (tmp_path / "grammar.safetensors").write_bytes(weights[:-4] + bytes(4))
    else:
        (tmp_path / "grammar.json").write_text(json.dumps(description | {"words": description["words"][::-1]}))
    with pytest.raises(InputError, match="not those that were saved"):
        load(tmp_path)


@pytest.mark.parametrize("sizes", [{"nonterminals": 2000}, {"symbol_size": 10**9}, {"preterminals": 10**30}])
def test_a_grammar_too_large_for_the_memory_is_refused_before_it_is_built(dataset, tmp_path, monkeypatch, sizes):
    monkeypatch.setattr("vidgram.recipes.memory._capacity", lambda _: 64 * 10**9)
    with pytest.raises(InputError, match=r"at least [\d,]+ GB of memory, and there are 64"):
        run(dataset, tmp_path / "run", settings=TrainingSettings(grammar=sizes))
    assert not (tmp_path / "run").exists()


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")
@pytest.mark.parametrize("model", MODELS)
def test_the_default_path_on_cuda_learns_and_resumes(dataset, tmp_path, model):
    settings, clips = SETTINGS.model_copy(update={"epochs": 20}), [RandomClips(len(dataset), 3)]
    task = Task(dataset, settings, ComputeSettings(device="cuda"), 1, matcher=MODELS[model], clips=clips)
    with pytest.MonkeyPatch.context() as patch, pytest.raises(InputError, match="Stopped after step 25"):
        signal_in_step(patch.setattr, 25, signal.SIGTERM)
        train(task, tmp_path)
    train(task, tmp_path)
    made = record(tmp_path)
    assert (made["resumed_at"], made["device"]) == ([25], "cuda")
    assert made["curve"][-1]["nats_per_word"] < made["curve"][0]["nats_per_word"]


def test_a_second_trainer_is_refused(dataset, tmp_path):
    with filelock.FileLock(tmp_path / ".lock"), pytest.raises(InputError, match="Another process is training"):
        run(dataset, tmp_path)


def test_a_loss_that_is_not_finite_leaves_no_grammar_or_checkpoint(dataset, tmp_path):
    clips = RandomClips(len(dataset), 3)
    clips.rows[:] = np.nan
    with pytest.raises(InputError, match="loss is not finite by step 2"):
        run(dataset, tmp_path, "ptc-pcfg", clips=[clips])
    assert not list(tmp_path.glob("[!.]*"))


def test_a_full_disk_keeps_the_earlier_checkpoint(dataset, stopped, monkeypatch):
    folder = stopped()
    earlier = (folder / CHECKPOINT).read_bytes()

    def fill_the_disk(tensors, path, metadata):
        path.write_bytes(b"half")
        raise checkpoints.SafetensorError("I/O error: No space left on device (os error 28)")

    monkeypatch.setattr(checkpoints, "save_file", fill_the_disk)
    with pytest.raises(InputError, match="No space left on device"):
        run(dataset, folder)
    assert {path.name for path in folder.iterdir()} - {".lock"} == {CHECKPOINT}
    assert (folder / CHECKPOINT).read_bytes() == earlier


def test_a_run_records_how_it_was_made(dataset, tmp_path):
    run(dataset, tmp_path)
    made = record(tmp_path)
    assert TrainingSettings(**made["settings"]) == SETTINGS
    assert (made["seed"], made["sentences"], made["steps"], made["device"]) == (1, 48, 6, "cpu")
    assert made["versions"]["torch"] == torch.__version__
    assert made["parameters"] == sum(t.numel() for t in load_file(tmp_path / "grammar.safetensors").values())


def test_a_scale_larger_than_the_corpus_is_refused(dataset, tmp_path):
    with pytest.raises(InputError, match="needs 49 sentences, and the corpus has 48"):
        Task(dataset, SETTINGS, COMPUTE, 1, scale=49)


def test_a_value_beside_a_recipe_wins():
    paper = TrainingSettings(recipe="paper", matching={"weight": 0.5})
    assert (paper.matching.weight, paper.matching.spans, paper.grammar.initial_weights) == (0.5, "all", "xavier")
