import csv
import math
import zlib

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from tests.models import ORACLES, span_context
from vidgram.base.errors import InputError
from vidgram.matching.settings import SpanEncoderSettings
from vidgram.matching.spans import MilNceText
from vidgram.video.encoders import load_encoder
from vidgram.video.experts.pixels import centre_square
from vidgram.video.experts.s3d import S3D
from vidgram.video.frames import plan_rows
from vidgram.video.settings import EncoderSettings


def seeded(name):
    return np.random.RandomState(zlib.crc32(name.encode()))


def oracle_weight(key, shape):
    if key.endswith("num_batches_tracked"):
        return torch.tensor(0)
    r = seeded(key).standard_normal(shape)
    if len(shape) > 1:
        r *= math.sqrt(2 / math.prod(shape[1:]))
    elif key.endswith(("running_var", ".weight")):
        r = 1 + 0.1 * abs(r)
    else:
        r = 3 + r if "gating" in key else 0.1 * r
    return torch.from_numpy(r).float()


@pytest.fixture(scope="module")
def shapes():
    with (ORACLES / "s3d_keys.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    return {row["key"]: tuple(int(n) for n in row["shape"].split("x") if n != "scalar") for row in rows}


@pytest.fixture(scope="module")
def checkpoint(shapes, tmp_path_factory):
    """A file with every key and shape of the published one."""
    path = tmp_path_factory.mktemp("s3d") / "s3d_howto100m.pth"
    torch.save({key: oracle_weight(key, shape) for key, shape in shapes.items()}, path)
    yield str(path)
    path.unlink()


def test_the_keys_are_the_checkpoints(shapes):
    ours = {key: tuple(weight.shape) for key, weight in S3D().state_dict().items()}
    assert ours == {key: shape for key, shape in shapes.items() if not key.startswith("text_module.")}


@pytest.mark.parametrize(("batch", "frames", "side"), [(2, 8, 64), (1, 16, 200), (1, 16, 224)])
@torch.no_grad()
def test_outputs_equal_the_authors(checkpoint, batch, frames, side):
    name, oracle = f"clip_{frames}x{side}", load_file(ORACLES / "s3d.safetensors")
    clips = torch.from_numpy(seeded(name).random_sample((batch, 3, frames, side, side))).float().transpose(1, 2)
    for layer, output in ((None, "pooled"), ("embedding", "embedding")):
        encoder = load_encoder(EncoderSettings(kind="s3d", weights=checkpoint, frames=frames, size=side, layer=layer))
        torch.testing.assert_close(encoder(encoder.prepare(clips)), oracle[f"{name}.{output}"], atol=1e-3, rtol=0)
    grid = encoder.network.grid(encoder.prepare(clips))
    torch.testing.assert_close(grid.mean(1), oracle[f"{name}.grid_channel_mean"], atol=1e-3, rtol=0)


def test_the_same_file_loads_into_the_text_tower(checkpoint, tmp_path):
    np.save(dictionary := tmp_path / "s3d_dict.npy", np.array([f"w{number}" for number in range(66_249)]))
    settings = SpanEncoderSettings(kind="mil-nce", label="MIL-NCE", weights=checkpoint, dictionary=str(dictionary))
    tower = MilNceText(settings, span_context(["w0", "w66248", "unheard"]))
    state = torch.load(checkpoint)
    assert tower.ids.tolist() == [1, 66_249, 0]
    assert torch.equal(tower.embedding.weight, state["text_module.word_embd.weight"])
    assert torch.equal(tower.hidden.weight, state["text_module.fc1.weight"])
    assert torch.equal(tower.heads.weight[-512:], state["text_module.fc2.weight"])


@pytest.fixture
def load_changed(miniature, tmp_path):
    def load_changed(change):
        torch.save(change(torch.load(miniature("milnce").weights)), tmp_path / "changed.pth")
        return load_encoder(miniature("milnce", weights=str(tmp_path / "changed.pth")))

    return load_changed


def test_batch_counters_may_be_absent(miniature, load_changed):
    encoder = load_changed(lambda state: {key: value for key, value in state.items() if "num_batches" not in key})
    torch.testing.assert_close(encoder.state_dict(), load_encoder(miniature("milnce")).state_dict())


@pytest.mark.parametrize("change", [lambda state: {}, lambda state: state | {"fc.bias": torch.zeros(1)}])
def test_another_networks_checkpoint_is_refused(load_changed, change):
    with pytest.raises(InputError, match=r"changed\.pth is not the expected checkpoint"):
        load_changed(change)


def test_a_sample_spans_its_row():
    settings = EncoderSettings(kind="s3d", weights="w", fps=30, frames=45, sample=32)
    first, second = plan_rows(3, settings)
    assert (len(first), first[0], first[-1], set(np.diff(first))) == (32, 0, 44, {1, 2})
    assert (second == first + 45).all()


@pytest.mark.parametrize("upright", [False, True])
def test_the_square_is_the_middle_of_the_frame(upright):
    thirds = torch.arange(3.0).repeat_interleave(40).expand(1, 2, 3, 40, 120)
    square = centre_square(thirds.transpose(3, 4) if upright else thirds, 16, share=0.8)
    torch.testing.assert_close(square, torch.ones(1, 2, 3, 16, 16))
