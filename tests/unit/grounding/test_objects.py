"""Pointing against a detector's boxes. A stand-in detector boxes the red pixels, which a known heat map finds."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch

from vidgram.base.errors import InputError
from vidgram.example.generate import write_video
from vidgram.grounding import objects
from vidgram.grounding.detection import Queries
from vidgram.grounding.settings import DetectionSettings
from vidgram.media.settings import DecodingSettings
from vidgram.neural.hardware import choose
from vidgram.text.sentences import Sentence
from vidgram.video.catalogue import catalogue_videos, read_catalogues
from vidgram.video.clips import Clips, index_clips
from vidgram.video.extract import extract_features
from vidgram.video.settings import EncoderSettings

CPU, ENCODER = choose("cpu", "float32"), EncoderSettings(kind="toy-grid", rows_per_video=2)
CORNERS = {"a": [(0, 0), (24, 24)], "b": [(48, 8), (8, 40)]}
"""Where each video's square of 16 pixels lies in its first and its second half."""
SENTENCES = [
    Sentence("1", "a", None, None, ("a", "man", "with", "a", "hot", "dog")),
    Sentence("2", "b", None, None, ("nothing", "here")),
    Sentence("3", "b", None, None, ("two", "persons")),
]


class RedDetector:
    labels = {0: "person", 1: "dog", 2: "hot dog"}  # noqa: RUF012

    def __init__(self, *_):
        pass

    def __call__(self, picture):
        ys, xs = (np.asarray(picture)[..., 0] > 128).nonzero()
        boxes = torch.tensor([[xs.min(), ys.min(), xs.max() + 1, ys.max() + 1], [0, 0, 64, 64]]) / 64
        return Queries(torch.tensor([[0.9, 0.1, 0], [0, 0.2, 0.5]]), boxes, None)


@pytest.fixture
def detect(tmp_path, monkeypatch):
    (videos := tmp_path / "videos").mkdir()
    for name, corners in CORNERS.items():
        frames = np.zeros((4, 64, 64, 3), np.uint8)
        for half, (x, y) in zip(np.split(frames, 2), corners, strict=True):
            half[:, y : y + 16, x : x + 16, 0] = 230
        write_video(frames, videos / f"{name}.mp4", 1)
        catalogue_videos([name], videos, tmp_path / f"{name}.json")
        extract_features(tmp_path / f"{name}.json", videos, {"": ENCODER}, {"": tmp_path / name}, None, CPU)
    stores = [tmp_path / name for name in CORNERS]
    index_clips(SENTENCES, stores, tmp_path / "index")
    clips, catalogue = Clips(tmp_path / "index", stores), read_catalogues([s.with_suffix(".json") for s in stores])
    monkeypatch.setattr(objects, "Detector", RedDetector)

    def detect(**settings):
        arguments = ENCODER, DetectionSettings(**settings), tmp_path / "objects.json", DecodingSettings(), CPU
        objects.detect_objects(enumerate(SENTENCES), clips, catalogue, videos, *arguments)
        return tmp_path / "objects.json", clips

    return detect


def looking_at(sign):
    def heat(grids, sentences, rollout):
        cells = sign * torch.tensor(grids).view(1, 1, 1, 8, 8, 64).sum(5)
        return cells.expand(-1, len(sentences), -1, -1, -1)

    return SimpleNamespace(heat=heat, blueprint=SimpleNamespace(encoder=ENCODER))


def test_boxes_are_of_the_frames_that_the_model_sees_and_those_off_the_centre_stand_apart(detect):
    file, clips = detect(names={"person": ["man"]})
    assert '"man"' in file.read_text() and "dog" not in file.read_text()
    scores = objects.score_objects(looking_at(1), file, clips, "scaled")
    assert scores.values == {"All objects": 100, "Objects off the centre": 100}
    assert scores.baselines["The centre"] == {"All objects": 25, "Objects off the centre": 0}
    assert scores.baselines["A random point"]["All objects"] == pytest.approx(100 / 16, abs=0.5)
    assert "4 names in 4 frames of 2 held-out videos. For 3 of them" in scores.notes[0]
    assert "Left out: 2 names" in scores.notes[0]
    assert objects.score_objects(looking_at(-1), file, clips, "scaled").values["All objects"] == 0


@pytest.mark.parametrize(
    ("settings", "message"), [({"names": {"cat": ["kitty"]}}, "no class 'cat'"), ({"threshold": 0.95}, "finds nothing")]
)
def test_what_cannot_be_scored_is_refused(detect, settings, message):
    with pytest.raises(InputError, match=message):
        detect(**settings)
