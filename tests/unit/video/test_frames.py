import numpy as np
import pytest

from vidgram.media.probe import measure_duration
from vidgram.media.programs import DecoderError
from vidgram.media.settings import DecodingSettings
from vidgram.video.frames import decode, plan_rows
from vidgram.video.settings import EncoderSettings


def frames_of(path, fps, **options):
    return np.stack(list(decode(path, measure_duration(path, 60), fps, DecodingSettings(**options))))


@pytest.mark.parametrize("fps", [0.5, 1, 4, 16])
def test_each_frame_shows_the_middle_of_its_interval(clock, fps):
    times = frames_of(clock("v.mp4", 6), fps).mean((1, 2, 3)) / 20
    np.testing.assert_allclose(times, (np.arange(6 * fps) + 0.5) / fps, atol=0.2)


@pytest.mark.parametrize("name", ["v.mp4", "v.mkv"])
def test_variable_rate_video_keeps_its_times(clock, name):
    path = clock(name, 6, "-vf", "select='not(between(t,1.05,3.95))'", "-fps_mode", "vfr")
    times = frames_of(path, 1).mean((1, 2, 3)) / 20
    np.testing.assert_allclose(times, [0.5, 1, 1, 1, 4.5, 5.5], atol=0.2)


def test_a_file_whose_clock_starts_late_starts_at_zero(clock):
    times = frames_of(clock("v.mkv", 3, "-output_ts_offset", "50"), 1).mean((1, 2, 3)) / 20
    np.testing.assert_allclose(times, [0.5, 1.5, 2.5], atol=0.2)


def test_a_video_shorter_than_one_interval_gives_a_frame(clock):
    assert len(frames_of(clock("v.mp4", 0.2), 0.5)) == 1


def test_rotated_video_is_upright(film, folder):
    plain = film("plain.mp4", "color=black:s=64x32:d=1,drawbox=w=32:h=32:c=white:t=fill")
    # A display matrix in the track header, as a phone writes it: a quarter turn clockwise.
    data, one = plain.read_bytes(), 1 << 16
    identity, turn = (
        np.array([*m, 0, 0, 0, 1 << 30], ">i4").tobytes() for m in ([one, 0, 0, 0, one], [0, one, 0, -one, 0])
    )
    at = data.index(identity, data.index(b"tkhd"))
    (folder / "turned.mp4").write_bytes(data[:at] + turn + data[at + len(turn) :])
    (frame,) = frames_of(folder / "turned.mp4", 1)
    assert frame.shape == (64, 32, 3)
    assert frame[:28].min() > 240 > 15 > frame[36:].max()


def test_pixels_are_made_square_and_large_frames_shrunk(film):
    path = film("v.mp4", "testsrc2=s=64x48:d=1,setsar=3/2")
    assert frames_of(path, 1).shape == (1, 48, 96, 3)
    assert frames_of(path, 1, short_side=24).shape == (1, 24, 48, 3)


def test_a_video_that_ends_early_is_not_padded(film):
    with pytest.raises(DecoderError, match="gave 2 s of frames, and the catalogue says 10 s"):
        list(decode(film("v.mp4"), 10, 1, DecodingSettings()))


def test_rows_are_consecutive_or_spread_over_the_video():
    entry = {"kind": "toy-colour", "fps": 2, "frames": 4}
    assert plan_rows(3, EncoderSettings(**entry)).tolist() == [[0, 1, 2, 3], [4, 5, 5, 5]]
    assert plan_rows(8, EncoderSettings(**entry, rows_per_video=1)).tolist() == [[2, 6, 10, 14]]
    assert plan_rows(1, EncoderSettings(**entry, rows_per_video=1)).tolist() == [[0, 0, 1, 1]]
