"""The experts of envs/video.yaml. They run here if its packages are installed, or else in `VIDGRAM_VIDEO_ENV`."""

import importlib.util
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image, ImageDraw, ImageFont

from tests.miniature_weights import VIDEO, write_video_weights
from vidgram.base.errors import InputError
from vidgram.video.encoders import load_encoder
from vidgram.video.experts.word_vectors import WordVectors

INSTALLED = all(map(importlib.util.find_spec, ["facenet_pytorch", "onnxruntime", "rapidocr", "timm", "torchvision"]))
ROOT = Path(__file__).parents[3]
pytestmark = pytest.mark.slow


@pytest.mark.skipif(
    INSTALLED or not os.environ.get("VIDGRAM_VIDEO_ENV"), reason="no other environment is needed or named"
)
def test_this_file_passes_in_the_video_environment():
    python = Path(os.environ["VIDGRAM_VIDEO_ENV"]) / "bin/python"
    # It borrows pytest from this environment, once it has shown that it can import the encoders by itself.
    program = (
        "import pkgutil, sys, vidgram.base.logs, vidgram.recipes.settings\n"
        "import vidgram.video.extract, vidgram.video.settings\n"
        "for kind in vidgram.video.settings.KINDS.values(): pkgutil.resolve_name(kind.code)\n"
        "sys.path.append(sys.argv[1]); import pytest; sys.exit(pytest.main(sys.argv[2:]))"
    )
    arguments = [Path(pytest.__file__).parents[1], __file__, "-m", "slow", "-p", "no:cacheprovider"]
    assert subprocess.run([python, "-c", program, *arguments], cwd=ROOT).returncode == 0


@pytest.fixture(scope="module")
def expert(request):
    if not INSTALLED:
        pytest.skip(f"the video extra is not installed in {sys.prefix}")
    miniature = request.getfixturevalue("miniature")
    write_video_weights(miniature.folder)
    return lambda name, **changes: miniature(name, VIDEO, **changes)


@pytest.fixture
def encode(as_clips):
    @torch.no_grad()
    def encode(settings, rows):
        encoder = load_encoder(settings)
        return encoder(encoder.prepare(as_clips(rows)))

    return encode


@pytest.fixture
def frames():
    coarse = np.random.default_rng(0).integers(0, 256, (2, 6, 8, 3), np.uint8)
    return [np.array(Image.fromarray(each).resize((320, 240))) for each in coarse]


@pytest.mark.parametrize(
    ("name", "width"), [("resnext", 1000), ("senet", 1000), ("r2p1d", 359), ("scene", 365), ("ocr", 300), ("face", 512)]
)
def test_each_expert_fills_a_store(expert, film, extract, name, width):
    film("v.mp4", "testsrc2=s=64x48:r=10:d=1")
    assert extract(expert=expert(name))["expert"].rows.shape == (1, width)


@pytest.mark.parametrize("name", ["resnext101_32x8d.tv_in1k", "legacy_senet154.in1k", "resnet18.a1_in1k"])
@torch.no_grad()
def test_timm_models_give_their_own_logits(expert, encode, frames, tmp_path, name):
    import timm

    is_real = name.startswith("resnet18")
    model = timm.create_model(name, pretrained=is_real).eval()
    timm.models.save_for_hf(model, tmp_path, safe_serialization=True)
    pixels = timm.data.create_transform(**timm.data.resolve_model_data_config(model))(Image.fromarray(frames[0]))
    entry = expert("resnext", weights=f"timm/{name}" if is_real else str(tmp_path))
    torch.testing.assert_close(encode(entry, [frames[:1]]), model(pixels[None]))
    (tmp_path / "model.safetensors").unlink()
    with pytest.raises(InputError, match="cannot be loaded as timm"):
        load_encoder(expert("resnext", weights=str(tmp_path)))


@torch.no_grad()
def test_places365_equals_torchvisions_own_route(expert, encode, frames, monkeypatch):
    from torchvision.models import DenseNet161_Weights, densenet

    entry = expert("scene", size=None)
    # torchvision's own loader renames the old keys too.
    state = {key.removeprefix("module."): value for key, value in torch.load(entry.weights)["state_dict"].items()}
    monkeypatch.setattr(DenseNet161_Weights, "get_state_dict", lambda *_, **__: state)
    densenet._load_state_dict(model := densenet.densenet161(num_classes=365), DenseNet161_Weights.DEFAULT, False)
    pixels = DenseNet161_Weights.DEFAULT.transforms()(torch.from_numpy(frames[0]).permute(2, 0, 1) / 255)
    torch.testing.assert_close(encode(entry, [frames[:1]]), model.eval()(pixels[None]), atol=1e-4, rtol=1e-4)


def test_r2plus1d_has_the_published_size_and_input(expert, as_clips, frames):
    from torchvision.models.video import R2Plus1D_18_Weights

    encoder = load_encoder(expert("r2p1d", size=None))
    assert round(sum(weight.numel() for weight in encoder.parameters()), -5) == 63_700_000
    clips = as_clips([frames])
    expected = R2Plus1D_18_Weights.DEFAULT.transforms(resize_size=(128, 170))(clips)
    torch.testing.assert_close(encoder.prepare(clips), expected, atol=0.02, rtol=0)


def test_ocr_reads_the_words_on_show(expert, encode):
    sign = Image.new("RGB", (320, 120), "white")
    blank = np.array(sign)
    ImageDraw.Draw(sign).text((20, 30), "STOP here", "black", ImageFont.load_default(48))
    rows = encode(entry := expert("ocr"), [[np.array(sign)], [blank]])
    vectors = WordVectors(Path(entry.vectors)).vectors
    np.testing.assert_allclose(rows, [(vectors["stop"] + vectors["here"]) / 2, np.zeros(300)], atol=1e-6)


@torch.no_grad()
def test_a_face_is_found_and_embedded(expert, encode):
    import matplotlib.cbook
    from facenet_pytorch import MTCNN, InceptionResnetV1

    portrait = Image.open(matplotlib.cbook.get_sample_data("grace_hopper.jpg")).reduce(3)
    entry, recogniser = expert("face"), InceptionResnetV1(classify=True, num_classes=8631).eval()
    recogniser.load_state_dict(torch.load(entry.weights))
    recogniser.classify = False
    pixels = np.array(portrait)
    expected = torch.cat([recogniser(MTCNN()(pixels)[None]), torch.zeros(1, 512)])
    torch.testing.assert_close(encode(entry, [[pixels], [0 * pixels]]), expected)
    assert not torch.allclose(encode(entry, [[pixels[..., ::-1]]])[0], expected[0], atol=1e-3)
    with torch.autocast("cpu", torch.bfloat16):
        assert encode(entry, [[pixels]])[0] @ expected[0] > 0.99
