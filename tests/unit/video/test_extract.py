import re
import shutil
import sys
import types
from pathlib import Path

import numpy as np
import pytest
import torch
import yaml
from pydantic import ValidationError

from vidgram.base.errors import InputError
from vidgram.media.settings import DecodingSettings
from vidgram.video.encoders import Encoder
from vidgram.video.settings import EncoderSettings


@pytest.fixture
def own(monkeypatch):
    """The config entry of a user's encoder whose `forward` is the given function."""
    monkeypatch.setitem(sys.modules, "own", module := types.ModuleType("own"))

    def own(forward, name="Own", **options):
        setattr(module, name, type(name, (Encoder,), {"forward": staticmethod(forward)}))
        return EncoderSettings(kind=f"own:{name}", **options)

    return own


def times_of(clips):
    return clips.mean((2, 3, 4)) * 255 / 20


def test_the_encoder_receives_rgb_between_zero_and_one(film, extract, own):
    film("-red:1.mp4", "color=0xff0000:s=32x32:d=1")
    store = extract(colour=own(lambda clips: clips.mean((1, 3, 4))))["colour"]
    np.testing.assert_allclose(store.rows, [[1, 0, 0]], atol=0.02)


def test_encoders_share_one_decoding_and_each_gets_its_own_rows(clock, extract, own, replace_program, tmp_path):
    clock("a.mp4", 5)
    clock("b.mp4", 2)
    replace_program("ffmpeg", f'echo >> "{tmp_path}/calls"; exec "{shutil.which("ffmpeg")}" "$@"')
    stores = extract(
        DecodingSettings(batch_frames=4),
        pairs=own(times_of, fps=1, frames=2),
        whole=own(times_of, fps=1, frames=2, rows_per_video=1),
    )
    assert (tmp_path / "calls").read_text().count("\n") == 2
    np.testing.assert_allclose(stores["pairs"].rows, [[0.5, 1.5], [2.5, 3.5], [4.5, 4.5], [0.5, 1.5]], atol=0.2)
    np.testing.assert_allclose(stores["whole"].rows, [[1.5, 3.5], [0.5, 1.5]], atol=0.2)
    assert stores["pairs"].videos == {"a": (0, 3, 2, 5), "b": (3, 1, 2, 2)}
    assert stores["whole"].videos == {"a": (0, 1, 5, 5), "b": (1, 1, 2, 2)}
    assert stores["pairs"].encoder["kind"] == "own:Own"


def test_an_unusable_video_gets_no_rows_and_an_empty_shard_has_a_width(folder, extract):
    (folder / "bad.mp4").touch()
    store = extract(colour=EncoderSettings(kind="toy-colour"))["colour"]
    assert (store.videos, store.rows.shape) == ({}, (0, 64))


@pytest.mark.parametrize(
    ("script", "message"),
    [("exec sleep 600", "no output for 0.3 s"), ("echo out of order >&2; exit 1", "out of order")],
)
def test_a_hung_or_failing_decoder_leaves_no_output(film, extract, replace_program, tmp_path, script, message):
    film("v.mp4")
    replace_program("ffmpeg", script)
    with pytest.raises(InputError, match=rf"v\.mp4 cannot be decoded: .*{message}"):
        extract(DecodingSettings(timeout=0.3), colour=EncoderSettings(kind="toy-colour"))
    assert [path.name for path in (tmp_path / "run0").iterdir()] == ["catalogue.json"]


@pytest.mark.parametrize(
    ("forward", "message"),
    [
        (lambda clips: clips, r"must return \(rows, width\)"),
        (lambda clips: times_of(clips) / 0, "not finite"),
    ],
)
def test_a_faulty_encoder_is_named(film, extract, own, forward, message):
    film("v.mp4", "testsrc2=s=64x48:r=10:d=30")
    with pytest.raises(InputError, match=f"own:Own .*{message}"):
        extract(DecodingSettings(batch_frames=1), faulty=own(forward, fps=10))


@pytest.mark.parametrize(
    ("change", "encoded"), [("nothing", [3]), ("label", [3]), ("settings", [1, 2, 3]), ("video", [1, 3])]
)
def test_a_stopped_job_resumes_only_what_still_holds(clock, extract, own, tmp_path, change, encoded):
    for seconds in (1, 2, 3):
        clock(f"{seconds}.mp4", seconds)
    seen, stop_at = [], [3]

    def forward(clips):
        if len(clips) in stop_at:
            raise KeyboardInterrupt
        if clips.shape[-1] == 32:
            seen.append(len(clips))
        return times_of(clips)

    decoding, resume = DecodingSettings(decoders=1), tmp_path / "resume"
    with pytest.raises(KeyboardInterrupt):
        extract(decoding, resume, times=own(forward))
    seen.clear()
    stop_at.clear()
    if change == "video":
        clock("1.mp4", 0.9)
    entry = own(forward, "Other" if change == "settings" else "Own", label="new" * (change == "label"))
    resumed = extract(decoding, resume, times=entry)["times"]
    assert seen == encoded
    assert resumed.digest == extract(times=entry)["times"].digest
    assert not any(resume.iterdir())


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"kind": "xclp"}, "neither module:Class nor one of xclip"),
        ({"kind": "xclip"}, "needs weights"),
        ({"kind": "toy-motion"}, "2 or more frames"),
    ],
)
def test_a_wrong_entry_is_refused(entry, message):
    with pytest.raises(ValidationError, match=message):
        EncoderSettings(**entry)


@pytest.mark.parametrize(("kind", "message"), [("no_such:Class", "cannot be imported"), ("os:stat", "subclass")])
def test_a_wrong_class_is_refused(extract, kind, message):
    with pytest.raises(InputError, match=message):
        extract(wrong=EncoderSettings(kind=kind))


def test_the_manuals_encoder_runs(film, extract, tmp_path, monkeypatch):
    manual = (Path(__file__).parents[3] / "docs" / "features.md").read_text()
    section = manual.partition("## Your own encoder")[2]
    code, entry = (re.search(rf"```{name}\n(.*?)```", section, re.S)[1] for name in ("python", "yaml"))
    (tmp_path / "my_encoders.py").write_text(code)
    monkeypatch.syspath_prepend(tmp_path)
    # Its option leaves the red border out.
    film("v.mp4", "color=0x0000ff:s=48x48:d=2,pad=64:64:8:8:red")
    (store,) = extract(**{name: EncoderSettings(**each) for name, each in yaml.safe_load(entry).items()}).values()
    torch.testing.assert_close(torch.tensor(store.rows), torch.eye(3)[[2, 2]], atol=0.02, rtol=0)
