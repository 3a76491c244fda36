"""Decoding a video's sound track as a stream of rows."""

from collections.abc import Generator
from pathlib import Path

import ffmpeg
import numpy as np

from vidgram.video.frames import plan_rows
from vidgram.video.programs import address, output_of
from vidgram.video.settings import EncoderSettings

RATE = 16_000
"""Samples a second."""


def has_sound(video: Path, timeout: float) -> bool:
    command = ["ffprobe", "-v", "error", "-select_streams", "a:0", "-show_entries", "stream=index", "-of", "csv"]
    with output_of([*command, address(video)], video, timeout, strict=False) as output:
        return bool(output.read().strip())


def samples_per_row(encoder: EncoderSettings) -> int:
    return round(RATE * encoder.frames / encoder.fps)


def decode_sound(video: Path, duration: float, encoder: EncoderSettings, timeout: float) -> Generator[np.ndarray]:
    """Each row's samples, mono, float32 in [-1, 1]. Silence fills the time in which the track has nothing."""
    command = (
        ffmpeg.input(address(video))["a:0"]
        # Samples go where their timestamps say, so a late start or a gap does not shift what follows.
        .filter("aresample", RATE, first_pts=0, **{"async": 1})
        .output("pipe:", format="s16le", ac=1)
        .global_args("-v", "error")
        .compile()
    )
    size = 2 * samples_per_row(encoder)
    with output_of(command, video, timeout, strict=False) as output:
        for _ in plan_rows(duration, encoder):
            yield np.frombuffer(output.read(size).ljust(size, b"\0"), "<i2") / np.float32(2**15)
        # The sound may outlast the picture.
        while output.read(size):
            pass
