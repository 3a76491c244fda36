import json
import math
import pickle
import subprocess
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from vidgram.base.errors import InputError
from vidgram.grounding.frames import by_frame, enlarged
from vidgram.grounding.interactions import FRAME, Target, accuracy, baselines, read_segments
from vidgram.grounding.pointing import encode_segments, score_pointing
from vidgram.media.settings import DecodingSettings
from vidgram.neural.hardware import choose
from vidgram.video.catalogue import catalogue_videos
from vidgram.video.settings import EncoderSettings


def test_fixed_points_on_the_real_boxes(shared):
    data = shared / "data"
    segments = read_segments(
        data / "interactions/final_dataset_segments.pkl",
        data / "interactions/final_dataset_annotations.pkl",
        data / "benchmarks/youcook2/youcookii_annotations_trainval.json",
    )
    targets = [Target(box, FRAME) for segment in segments for box in segment.boxes.values()]
    assert (len(segments), len(targets)) == (254, 2496)
    assert [round(accuracy(targets, [point] * 2496), 2) for point in [(320, 180), (320, 270)]] == [28.85, 49.96]
    votes = np.zeros(FRAME[::-1])
    for (left, top, right, bottom), _ in targets:
        votes[math.ceil(top) : int(bottom) + 1, math.ceil(left) : int(right) + 1] += 100 / 2496
    random, *fixed = baselines(targets).values()
    assert random == pytest.approx(votes.mean(), abs=0.2)
    assert fixed == pytest.approx([votes[180, 320], votes[270, 320], votes.max()])
    assert sum(segment.end in segment.boxes for segment in segments) == 108
    assert len({segment.video for segment in segments if not segment.frame_size(FRAME, "corrected")}) == 8


def test_baselines_by_hand():
    targets = [Target((0, 0, 50, 50), (100, 100)), Target((10, 30, 300, 40), (200, 40))]
    assert list(baselines(targets).values()) == pytest.approx([100 * (0.25 + 0.95 * 0.25) / 2, 50, 50, 50])


def test_upsampling_a_frame_at_a_time_is_trilinear():
    heat = torch.rand(4, 7, 7, generator=torch.Generator().manual_seed(0))
    whole = torch.nn.functional.interpolate(heat[None, None], (32, 36, 64), mode="trilinear")[0, 0]
    np.testing.assert_allclose([enlarged(frame, (64, 36)) for frame in by_frame(heat, 32)], whole, atol=1e-6)


@pytest.fixture
def annotate(tmp_path):
    def annotate(segments, boxes):
        database = {
            video: {"subset": "validation", "annotations": [{"id": 0, "segment": [2, 9], "sentence": "Stir it."}]}
            for video in ("a", "b")
        }
        (tmp_path / "captions").write_text(json.dumps({"database": database}))
        for name, content in (("segments", segments), ("boxes", boxes)):
            (tmp_path / name).write_bytes(pickle.dumps(content))
        return read_segments(*(tmp_path / name for name in ("segments", "boxes", "captions")))

    return annotate


@pytest.mark.parametrize(
    ("segments", "boxes", "message"),
    [
        ({"a": {2: (0, 0, 1, 1)}}, {("a", 2, 4)}, r"segments must hold \(video, start, end\)"),
        ({("a", 2, 4)}, {"a": {2: (0, 0, 1)}}, r"boxes must hold.*'a', 2"),
        ({("a", 2, 4)}, {"a": {2: (0, 0, 1, np.nan)}}, "finite"),
        ({("a", 3, 4)}, {"a": {3: (0, 0, 1, 1)}}, "no sentence for a at second 3"),
        ({("a", 2, 2)}, {"a": {2: (0, 0, 1, 1)}}, "from second 2 to 2"),
        ({("a", 2, 4)}, {"a": {5: (0, 0, 1, 1)}}, "no box in any segment"),
        ({("a", 2, 4)}, SimpleNamespace(), "not a pickle of plain data"),
    ],
)
def test_bad_annotations(annotate, segments, boxes, message):
    with pytest.raises(InputError, match=message):
        annotate(segments, boxes)


class Brightness:
    """In a model's place: the heat is whatever the toy encoder sees that is not black."""

    def __init__(self, frames):
        self.frames = frames

    def heat(self, grids, sentences, rollout):
        return torch.tensor(grids).reshape(len(grids), 1, self.frames, 8, 8, -1).sum(5)


@pytest.fixture
def play(tmp_path, annotate):
    """In frame n of the video `a`, a white patch fills cell (row 2, column n) of 8 x 8. The video `b` is missing."""

    def play(size, boxes, frames):
        pixels = np.zeros((6, 8, 8), np.uint8)
        pixels[range(6), 2, range(6)] = 255
        command = f"ffmpeg -v error -f rawvideo -pix_fmt gray -s 8x8 -r 1 -i pipe: -s {size} -sws_flags neighbor"
        subprocess.run(
            [*command.split(), "-preset", "ultrafast", tmp_path / "a.mp4"], input=pixels.tobytes(), check=True
        )
        segments = annotate({("a", 2, 5), ("b", 2, 5)}, {"a": boxes, "b": {2: (0, 0, 9, 9)}})
        catalogue = catalogue_videos(["a", "b"], tmp_path, tmp_path / "catalogue")
        encoder, output = EncoderSettings(kind="toy-grid", frames=frames), tmp_path / "encoded"
        encode_segments(segments, catalogue, tmp_path, encoder, output, DecodingSettings(), choose("cpu", "float32"))
        return score_pointing(Brightness(frames), segments, output, "scaled")

    return play


def cells(width, height):
    """The patch's box in seconds 2 to 5, which are frames 1 to 4."""
    return {k: ((k - 1) * width / 8, 2 * height / 8, k * width / 8, 3 * height / 8) for k in range(2, 6)}


@pytest.mark.parametrize("frames", [2, 3], ids=["on black padding", "by the point before"])
def test_the_authors_protocol_misses_the_last_second(play, frames):
    scores = play("1280x720", cells(*FRAME), frames)
    assert list(scores.values.values()) == [75, 100]
    assert scores.notes[0].endswith("4 boxes; left out 1 whose video is missing.")


def test_only_the_corrected_protocol_reads_boxes_in_native_pixels(play):
    assert list(play("1280x720", cells(1280, 720), 2).values.values()) == [0, 100]


def test_boxes_of_a_larger_copy_are_left_out_and_counted(play):
    scores = play("640x360", cells(1280, 720), 2)
    assert list(scores.values) == ["Authors' protocol"]
    assert "left out 4 in native pixels of a larger copy" in scores.notes[1]
