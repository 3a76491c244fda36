import re
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
import yaml
from pydantic import ValidationError

from tests.miniature_weights import SPAN_ENCODERS, VIDEO
from vidgram.base.settings import overlay
from vidgram.matching.phrases import TextTower
from vidgram.neural.hardware import choose
from vidgram.video.encoders import load_encoder
from vidgram.video.settings import EncoderSettings


@pytest.fixture
def paper():
    manual = (Path(__file__).parents[3] / "docs" / "features.md").read_text()
    listeners = yaml.safe_load(re.search(r"## The paper's encoders.*?```yaml\n(.*?)```", manual, re.S)[1])
    return yaml.safe_load((Path(__file__).parents[3] / "configs/paper.yaml").read_text())["encoders"] | listeners


def test_the_config_has_appendix_as_rates(paper):
    entries = {name: EncoderSettings(**entry) for name, entry in paper.items()}
    stated = {"milnce": (16, 1), "i3d": (4, 2), "s3dg": (30, 1.5), "r2p1d": (16, 2), "ocr": (0.5, 2)}
    stated |= dict.fromkeys(["resnext", "senet", "scene", "face", "clip"], (1, 1))
    assert {name: (entries[name].fps, entries[name].frames / entries[name].fps) for name in stated} == stated
    assert {name for name, entry in entries.items() if entry.environment == "video"} == VIDEO.keys()
    for name, entry in entries.items():
        assert entry.files == tuple(key for key, value in paper[name].items() if str(value).startswith("weights/"))


def test_every_miniature_encoder_tells_videos_apart(paper, miniature, film, extract):
    film("a.mp4", "testsrc2=s=64x48:r=10:d=1", "-f", "lavfi", "-i", "sine=d=1")
    film("b.mp4", "smptebars=s=64x48:r=10:d=1")
    assert miniature.entries.keys() == paper.keys()
    entries = {name: miniature(name, overlay(paper, miniature.entries)) for name in paper}
    assert {entry.environment for entry in entries.values()} == {"core"}
    for fps in {entry.fps for entry in entries.values()}:
        for name, store in extract(**{name: entry for name, entry in entries.items() if entry.fps == fps}).items():
            assert not np.allclose(*store.rows, atol=1e-4), name
            assert np.abs(store.rows).max() < 100, name


@pytest.mark.parametrize("name", ["clip", "tinybert"])
def test_the_miniature_text_models_tell_phrases_apart(miniature, name):
    tower = TextTower(str(miniature.folder / SPAN_ENCODERS[name]["weights"]), choose("cpu", "float32"))
    assert len(np.unique(tower.encode(["red square", "red circle", "a whisk"]), axis=0)) == 3


@torch.no_grad()
def test_video_logits_equal_transformers_own(miniature, as_clips):
    entry = miniature("i3d")
    frames = np.random.default_rng(0).integers(0, 256, (2, 8, 40, 56, 3), np.uint8)
    encoder, processor = load_encoder(entry), transformers.AutoImageProcessor.from_pretrained(entry.weights)
    model = transformers.TimesformerForVideoClassification.from_pretrained(entry.weights)
    expected = torch.cat([model(**processor(list(row), return_tensors="pt")).logits for row in frames])
    torch.testing.assert_close(encoder(encoder.prepare(as_clips(frames))), expected)


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"kind": "s3d", "frames": 45}, "even number of frames"),
        ({"kind": "s3d", "frames": 2, "size": 33}, "even size"),
        ({"kind": "s3d", "frames": 2, "sample": 4}, "only 2 frames"),
        ({"kind": "timm", "size": 32}, "takes no size"),
        ({"kind": "speech"}, "needs vectors"),
        ({"kind": "audio-logits", "rows_per_video": 1}, "no rows_per_video"),
    ],
)
def test_settings_that_a_kind_cannot_honour_are_refused(entry, message):
    with pytest.raises(ValidationError, match=message):
        EncoderSettings(weights="w", **entry)
