"""Decoding a video's sound track."""

from pathlib import Path

import ffmpeg
import numpy as np

from vidgram.media.programs import address, output_of

RATE = 16_000
"""Samples a second."""


def read_sound(video: Path, timeout: float) -> np.ndarray:
    """The whole track: mono, float32 in [-1, 1]."""
    with output_of(sound_command(video), video, timeout, strict=False) as output:
        return as_samples(output.read())


def as_samples(data: bytes) -> np.ndarray:
    return np.frombuffer(data, "<i2") / np.float32(2**15)


def sound_command(video: Path) -> list[str]:
    return (
        ffmpeg.input(address(video))["a:0"]
        # Samples go where their timestamps say, so a late start or a gap does not shift what follows.
        .filter("aresample", RATE, first_pts=0, **{"async": 1})
        .output("pipe:", format="s16le", ac=1)
        .global_args("-v", "error")
        .compile()
    )
