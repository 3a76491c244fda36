"""Decoding a video as a stream of frames or of sound, and choosing the frames of each row."""

import math
from collections.abc import Generator
from pathlib import Path

import ffmpeg
import numpy as np

from vidgram.media.programs import DecoderError, address, output_of
from vidgram.media.settings import DecodingSettings
from vidgram.media.sound import RATE, as_samples, sound_command
from vidgram.video.settings import EncoderSettings


def count_frames(duration: float, fps: float) -> int:
    # Durations are rounded to milliseconds, which must not add a frame.
    return max(1, math.ceil((duration - 0.002) * fps))


def plan_rows(duration: float, encoder: EncoderSettings) -> np.ndarray:
    """(rows, frames seen): the frame numbers of each row. A last row that is short repeats the last frame."""
    count = count_frames(duration, encoder.fps)
    if encoder.rows_per_video:
        slots = encoder.rows_per_video * encoder.frames
        numbers = (2 * np.arange(slots) + 1) * count // (2 * slots)
    else:
        numbers = np.arange(math.ceil(count / encoder.frames) * encoder.frames).clip(max=count - 1)
    seen = np.linspace(0, encoder.frames - 1, encoder.frames_seen).round().astype(int)
    return numbers.reshape(-1, encoder.frames)[:, seen]


def decode(video: Path, duration: float, fps: float, decoding: DecodingSettings) -> Generator[np.ndarray]:
    """`count_frames` frames of shape (height, width, 3), uint8 RGB, upright and with square pixels.

    Frame k is the picture on show in the middle of [k / fps, (k + 1) / fps), whatever the file's own rate.
    """
    shrink = f"min(1,{decoding.short_side}/min(iw*sar,ih))"
    # Each PPM frame states its own size, so the size after rotation need not be predicted.
    command = (
        ffmpeg.input(address(video))["V:0"]
        .filter("fps", fps=fps, start_time=0, eof_action="pass")
        .filter("scale", f"round(iw*sar*{shrink})", f"round(ih*{shrink})")
        .output("pipe:", format="image2pipe", vcodec="ppm", pix_fmt="rgb24", threads=1)
        .global_args("-v", "error")
        .compile()
    )
    wanted, count = count_frames(duration, fps), 0
    with output_of(command, video, decoding.timeout, strict=False) as output:
        while output.readline() and (size := output.readline()) and output.readline():
            width, height = map(int, size.split())
            if len(pixels := output.read(height * width * 3)) < height * width * 3:
                break
            frame = np.frombuffer(pixels, np.uint8).reshape(height, width, 3)
            if (count := count + 1) <= wanted:
                yield frame
    # The container and the decoder may differ on how long the last frame is shown.
    if count == 0 or abs(count - wanted) > 1 + fps:
        raise DecoderError(f"it gave {count / fps:g} s of frames, and the catalogue says {duration:g} s")
    for _ in range(wanted - count):
        yield frame


def samples_per_row(encoder: EncoderSettings) -> int:
    return round(RATE * encoder.frames / encoder.fps)


def decode_sound(video: Path, duration: float, encoder: EncoderSettings, timeout: float) -> Generator[np.ndarray]:
    """Each row's samples, mono, float32 in [-1, 1]. Silence fills the time in which the track has nothing."""
    size = 2 * samples_per_row(encoder)
    with output_of(sound_command(video), video, timeout, strict=False) as output:
        for _ in plan_rows(duration, encoder):
            yield as_samples(output.read(size).ljust(size, b"\0"))
        # The sound may outlast the picture.
        while output.read(size):
            pass
