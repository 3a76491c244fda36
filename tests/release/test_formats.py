"""Each format that the first release stored still opens, and its checkpoints resume."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

import vidgram
from tests.release.first import CONFIG, RUNS, WORK, run_folder, unpack
from vidgram.datasets.dataset import Dataset, read_summary
from vidgram.evaluation.trees import read_trees
from vidgram.grounding.flickr.captions import Captions
from vidgram.grounding.flickr.scoring import score_phrases
from vidgram.grounding.flickr.train import load_phrase_model
from vidgram.grounding.interactions import read_segments
from vidgram.grounding.model import load_model
from vidgram.grounding.pointing import score_pointing
from vidgram.harvest.run import harvest
from vidgram.matching.phrases import PhraseCache, TextTower
from vidgram.neural.hardware import choose
from vidgram.recipes.records import read_run
from vidgram.recipes.run import train
from vidgram.recipes.task import Task
from vidgram.report.rows import read_rows
from vidgram.study.layers import load_study
from vidgram.subtitles.report import HarvestReport
from vidgram.subtitles.settings import HarvestSettings
from vidgram.text.sentences import read_sentences
from vidgram.video.catalogue import read_catalogues
from vidgram.video.clips import Clips
from vidgram.video.store import Store

CPU = choose("cpu", "float32")
DATASET = WORK / "datasets/films"
GROUNDED = Path("results/first/grounding")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return unpack(tmp_path_factory.mktemp("first"))


@pytest.fixture(autouse=True)
def inside(folder, monkeypatch):
    monkeypatch.chdir(folder)


def stored(path):
    return json.loads(Path(path).read_text())


def sentences():
    return [sentence for shard in sorted(WORK.glob("harvest/films/*.jsonl")) for sentence in read_sentences(shard)]


def test_sentences_report_and_data_set_agree():
    report = HarvestReport.merge(map(HarvestReport.read, WORK.glob("harvest/films/*.report.json")))
    dataset = Dataset(DATASET)
    assert len(sentences()) == report.kept["sentences"] == read_summary(DATASET)["sentences"] == len(dataset) > 20
    assert sorted(dataset.words[token] for token in dataset.tokens) == sorted(w for s in sentences() for w in s.words)


def test_catalogue_features_and_clips_agree():
    durations = read_catalogues(WORK.glob("catalogues/films/*.json")).durations()
    stores = sorted(WORK.glob("supplied/films/noise/*/noise"))
    assert {video: e.duration for store in stores for video, e in Store(store).videos.items()} == durations
    first = next(read_sentences(DATASET / "sentences.jsonl"))
    row = Clips(WORK / "clips/films/noise", stores)[np.array([0])][0, 0]
    assert row.tolist() in np.load(f"data/features/{first.video}.npy").tolist()


def test_phrases_are_the_towers():
    dataset, tower = Dataset(DATASET), TextTower("data/weights/tiny-masked-bert", CPU)
    table, fresh = (PhraseCache(tower, dataset.words, path) for path in (WORK / "phrases/films/all/bert", None))
    assert len(table.keys) > 20
    torch.testing.assert_close(*(cache.look_up([dataset.tokens[:2]]) for cache in (table, fresh)), atol=0.01, rtol=0)


def test_the_punctuator_finds_the_same_sentences(tmp_path):
    harvest(["data/subtitles"], tmp_path / "again.jsonl", HarvestSettings(), punctuator=str(WORK / "punctuators/own"))
    assert sorted(s.words for s in read_sentences(tmp_path / "again.jsonl")) == sorted(s.words for s in sentences())


@pytest.mark.parametrize("system", ["plain", "matched", "voted"])
def test_a_grammar_gives_the_trees_that_it_gave(system):
    trees = list(read_trees(run_folder(system) / "gold.trees"))
    again = vidgram.load(run_folder(system), device="cpu", precision="float32").parse([tree.words for tree in trees])
    assert [{span[:2] for span in tree.spans} for tree in again] == [{s[:2] for s in tree.spans} for tree in trees]


def test_records_and_rows_agree():
    rows = {row.system: row for row in read_rows([Path("results/first/runs.csv")])}
    assert rows.keys() == {"plain", "matched", "voted", "borrowed", "right"}
    (row,) = read_rows([run_folder("plain") / "summary.csv"])
    assert row.sentences == rows["plain"].sentences == read_run(run_folder("plain") / "run.json")["sentences"]
    assert read_rows([RUNS / "right/seed-0/summary.csv"])[0].scores == rows["right"].scores


def test_commas_models_give_the_scores_that_they_gave(tmp_path):
    run = GROUNDED / "clips/comma/seed-1110"
    segments = read_segments(*(Path("data/crowds", name) for name in ("segments.pkl", "boxes.pkl", "captions.json")))
    scores = score_pointing(load_model(run, CPU), segments, WORK / "segments/crowds/encoded/cells", "unscaled")
    assert scores.values == pytest.approx(stored(run / "scores/crowds.json")["values"])
    run, regions = GROUNDED / "phrases/phrases/seed-1110", Store(WORK / "flickr30k/regions")
    scores = score_phrases(load_phrase_model(run, CPU), Captions(WORK / "flickr30k/captions"), regions, "test")
    assert scores.values == pytest.approx(stored(run / "scores/flickr30k.json")["values"])


def test_a_checkpoint_resumes_to_the_same_weights(tmp_path):
    """Another processor may round otherwise."""
    study, output = load_study({}, [CONFIG]), shutil.copytree(Path("stopped/plain"), tmp_path / "run")
    train(Task(Dataset(DATASET), study.training("plain", "films"), study.config.compute, 1110), output)
    assert read_run(output / "run.json")["resumed_at"] == [5]
    resumed, expected = (load_file(folder / "grammar.safetensors") for folder in (output, run_folder("plain")))
    torch.testing.assert_close(resumed, expected, atol=2e-4, rtol=0)


@pytest.mark.parametrize("system", ["plain", "voted"])
def test_a_new_run_starts_from_the_weights_of_a_checkpoint(system, tmp_path):
    """The second is of the retired recipe, which cannot resume."""
    start = Path("stopped", system)
    parser = vidgram.train(DATASET / "sentences.jsonl", tmp_path, start_from=str(start), epochs=1, learning_rate=1e-9)
    stored = load_file(start / "checkpoint.safetensors")["model/grammar.emission.output.weight"]
    torch.testing.assert_close(parser.grammar.emission.output.weight, stored)
    assert parser.vocabulary.words == vidgram.load(run_folder(system)).vocabulary.words
