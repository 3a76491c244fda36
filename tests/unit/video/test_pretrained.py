import json
import shutil

import numpy as np
import pytest
import torch
import transformers

from vidgram.base.errors import InputError
from vidgram.media.probe import measure_duration
from vidgram.media.settings import DecodingSettings
from vidgram.video.frames import decode, plan_rows
from vidgram.video.settings import EncoderSettings

TINY = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
VISION = TINY | {"image_size": 32, "patch_size": 16}
XCLIP = "microsoft/xclip-base-patch32"


def pictures(path, entry):
    """The frames of the video's first row."""
    duration = measure_duration(path, 60)
    frames = list(decode(path, duration, entry.fps, DecodingSettings()))
    return [frames[number].copy() for number in plan_rows(duration, entry)[0]]


@torch.no_grad()
def run_directly(entry, frames):
    """One row, by transformers' own documented route."""
    pixels = transformers.AutoImageProcessor.from_pretrained(entry.weights)(frames, return_tensors="pt")
    if entry.kind == "image-logits":
        model = transformers.AutoModelForImageClassification.from_pretrained(entry.weights)
        return model(**pixels).logits.mean(0)
    model = transformers.AutoModel.from_pretrained(entry.weights)
    if model.config.model_type == "dinov2":
        return model(**pixels).pooler_output.mean(0)
    output = model(input_ids=torch.tensor([[1, 2]]), **pixels)
    return (output.video_embeds if entry.kind == "xclip" else output.image_embeds)[0]


def assert_parallel(row, expected):
    """Joint models give their embeddings normalised, so directions are compared."""
    np.testing.assert_allclose(row / np.linalg.norm(row), expected / expected.norm(), atol=1e-5)


@pytest.fixture
def save(tmp_path):
    """Save a tiny model with random weights, and a processor's config."""

    def save(name):
        torch.manual_seed(0)
        mit = {f"mit_{key}": value for key, value in TINY.items()}
        towers = {"text_config": TINY, "projection_dim": 16}
        model = {
            "vit": lambda: transformers.ViTForImageClassification(transformers.ViTConfig(**VISION)),
            "clip": lambda: transformers.CLIPModel(transformers.CLIPConfig(**towers, vision_config=VISION)),
            "xclip": lambda: transformers.XCLIPModel(
                transformers.XCLIPConfig(**towers, vision_config=VISION | mit, prompt_num_attention_heads=2)
            ),
        }[name]()
        model.save_pretrained(tmp_path / name)
        processor = "VideoMAEImageProcessor" if name == "xclip" else "CLIPImageProcessor"
        config = {"image_processor_type": processor, "size": 32, "crop_size": 32}
        (tmp_path / name / "preprocessor_config.json").write_text(json.dumps(config))
        return str(tmp_path / name)

    return save


@pytest.mark.parametrize(
    ("kind", "model", "frames"),
    [("image-logits", "vit", 2), ("image-pooled", "clip", 1), ("xclip", "xclip", 8)],
)
def test_a_row_equals_transformers_own_output(film, extract, save, kind, model, frames):
    entry = EncoderSettings(kind=kind, weights=save(model), fps=8, frames=frames)
    path = film("v.mp4")
    assert_parallel(extract(tiny=entry)["tiny"].rows[0], run_directly(entry, pictures(path, entry)))


@pytest.mark.parametrize(
    ("kind", "model", "message"),
    [("image-pooled", "vit", "lacks weights .* pooler"), ("xclip", "xclip", "takes 8 frames a row")],
)
def test_weights_that_do_not_fit_are_refused(extract, save, kind, model, message):
    with pytest.raises(InputError, match=message):
        extract(unfit=EncoderSettings(kind=kind, weights=save(model)))


def test_a_folder_without_weights_is_refused(extract, tmp_path):
    with pytest.raises(InputError, match="cannot be loaded as image-logits"):
        extract(absent=EncoderSettings(kind="image-logits", weights=str(tmp_path)))


@pytest.fixture
def real_clips(shared, folder):
    return [shutil.copy(path, folder) for path in sorted((shared / "data/clips/videos").iterdir())[:3]]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "weights", "frames", "width"),
    [
        ("xclip", XCLIP, 8, 512),
        ("image-logits", "microsoft/resnet-50", 1, 1000),
        ("image-pooled", "facebook/dinov2-small", 1, 384),
    ],
)
def test_real_weights_on_real_clips(real_clips, extract, kind, weights, frames, width):
    entry = EncoderSettings(kind=kind, weights=weights, frames=frames, rows_per_video=1)
    store = extract(real=entry)["real"]
    assert store.rows.shape == (3, width)
    assert_parallel(store.rows[2], run_directly(entry, pictures(real_clips[2], entry)))


@pytest.mark.slow
@pytest.mark.usefixtures("real_clips")
def test_xclip_ranks_each_clips_caption_first(shared, extract):
    store = extract(joint=EncoderSettings(kind="xclip", weights=XCLIP, frames=8, rows_per_video=1))["joint"]
    records = json.loads((shared / "data/clips/videodatainfo.json").read_text())["sentences"]
    captions = {record["video_id"]: record["caption"] for record in records}
    rivals = [*store.videos, *sorted(captions.keys() - store.videos.keys())[:7]]
    tokenizer = transformers.AutoTokenizer.from_pretrained(XCLIP)
    model = transformers.XCLIPModel.from_pretrained(XCLIP)
    with torch.no_grad():
        tokens = tokenizer([captions[video] for video in rivals], padding=True, return_tensors="pt")
        texts = torch.nn.functional.normalize(model.text_projection(model.text_model(**tokens).pooler_output))
    assert (store.rows @ texts.numpy().T).argmax(1).tolist() == [0, 1, 2]
