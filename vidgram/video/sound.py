"""Decoding a video's sound track as a stream of rows."""

from collections.abc import Generator
from pathlib import Path

import ffmpeg
import numpy as np

from vidgram.video.frames import plan_rows
from vidgram.video.programs import address, output_of
from vidgram.video.settings import EncoderSettings
from vidgram.video.streams import list_streams

RATE = 16_000
"""Samples a second."""


def has_sound(video: Path, timeout: float) -> bool:
    return list_streams(video, timeout).has_sound


def samples_per_row(encoder: EncoderSettings) -> int:
    return round(RATE * encoder.frames / encoder.fps)


def decode_sound(video: Path, duration: float, encoder: EncoderSettings, timeout: float) -> Generator[np.ndarray]:
    """Each row's samples, mono, float32 in [-1, 1]. Silence fills the time in which the track has nothing."""
    size = 2 * samples_per_row(encoder)
    with output_of(_command(video), video, timeout, strict=False) as output:
        for _ in plan_rows(duration, encoder):
            yield _samples(output.read(size).ljust(size, b"\0"))
        # The sound may outlast the picture.
        while output.read(size):
            pass


def read_sound(video: Path, timeout: float) -> np.ndarray:
    """The whole track, as `decode_sound` gives it."""
    with output_of(_command(video), video, timeout, strict=False) as output:
        return _samples(output.read())


def _samples(data: bytes) -> np.ndarray:
    return np.frombuffer(data, "<i2") / np.float32(2**15)


def _command(video: Path) -> list[str]:
    return (
        ffmpeg.input(address(video))["a:0"]
        # Samples go where their timestamps say, so a late start or a gap does not shift what follows.
        .filter("aresample", RATE, first_pts=0, **{"async": 1})
        .output("pipe:", format="s16le", ac=1)
        .global_args("-v", "error")
        .compile()
    )
