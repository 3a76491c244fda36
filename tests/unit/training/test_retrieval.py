import json

import numpy as np
import pytest

from tests.models import MODELS, SMALL, SMALL_MATCHING
from vidgram.datasets.dataset import Dataset, build_dataset
from vidgram.neural.compute import ComputeSettings
from vidgram.recipes.retrieval import held_out_clips, rank_of_own
from vidgram.recipes.run import train
from vidgram.recipes.settings import TrainingSettings
from vidgram.recipes.task import Task
from vidgram.text.sentences import Sentence

TOPICS, VIDEOS, CAPTIONS = 4, 60, 4


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    """Each video has one topic, which its sentences repeat."""
    folder = tmp_path_factory.mktemp("data") / "dataset"
    sentences = [
        Sentence(f"{video}-{length}", str(video), None, None, (f"topic{video % TOPICS}",) * length)
        for video in range(VIDEOS)
        for length in range(2, 2 + CAPTIONS)
    ]
    build_dataset(sentences, folder)
    return Dataset(folder)


def videos_of(dataset, numbers):
    return [int(sentence.video) for sentence in dataset.sentences(np.array(numbers))]


class TopicClips:
    width, digest = TOPICS, "topics"

    def __init__(self, dataset):
        self.topics = np.array(videos_of(dataset, range(len(dataset)))) % TOPICS

    def __getitem__(self, indices):
        return np.eye(TOPICS, dtype=np.float32)[self.topics[indices], None].repeat(8, 1)


def record(dataset, folder, model, **changes):
    matching = SMALL_MATCHING | {"dropout": 0}
    given = {"grammar": SMALL, "matching": matching, "batch_size": 16, "epochs": 3, "learning_rate": 0.01}
    settings = TrainingSettings(**given | {"held_out": 0.2} | changes)
    clips = [TopicClips(dataset)] if MODELS[model] else []
    train(Task(dataset, settings, ComputeSettings(device="cpu"), 1, matcher=MODELS[model], clips=clips), folder)
    return json.loads((folder / "run.json").read_text())


@pytest.mark.parametrize("model", ["mmc-pcfg", "ptc-pcfg"])
def test_a_matcher_finds_held_out_clips_and_its_shuffled_twin_does_not(dataset, tmp_path, model):
    true, twin = (record(dataset, tmp_path / str(flag), model, shuffled_videos=flag) for flag in (False, True))
    assert (true["retrieval_clips"], true["retrieval_sentences"]) == (12, 48)
    # Clips of one topic are alike, and no topic has more than five of the twelve.
    assert true["retrieval_at_5"] == 100
    assert twin["retrieval_at_5"] <= 75


@pytest.mark.parametrize(("model", "held_out"), [("c-pcfg", 0.2), ("ptc-pcfg", 0)])
def test_there_is_no_retrieval_without_a_matcher_or_held_out_clips(dataset, tmp_path, model, held_out):
    assert "retrieval_at_1" not in record(dataset, tmp_path, model, held_out=held_out, epochs=1)


def test_a_video_in_which_training_ended_is_not_held_out(dataset):
    clips = held_out_clips(dataset, len(dataset) - 2 * CAPTIONS - 1, max_words=4)
    assert [len(numbers) for numbers in clips] == [3, 3]
    assert min(clips[0]) == len(dataset) - 2 * CAPTIONS
    assert all(len(set(videos_of(dataset, numbers))) == 1 for numbers in clips)


def test_equal_scores_rank_as_chance_does_and_one_that_is_no_number_last():
    scores = np.array([[3, 1, 2], [3, 1, 2], [np.nan, 0, 0]])
    assert rank_of_own(scores, np.array([0, 2, 0])).tolist() == [1, 2, 3]
    assert sorted(rank_of_own(np.ones((4, 4)), np.arange(4))) == [1, 2, 3, 4]
