"""Decoding a video's sound track as a stream of rows."""

from collections.abc import Generator
from pathlib import Path

import numpy as np

from vidgram.media.programs import output_of
from vidgram.media.sound import RATE, as_samples, sound_command
from vidgram.video.frames import plan_rows
from vidgram.video.settings import EncoderSettings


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
