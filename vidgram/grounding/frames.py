"""From chosen frames of a video to grids, and from heat on grids back to pixels."""

from collections.abc import Collection
from contextlib import closing
from itertools import islice
from pathlib import Path

import numpy as np
import torch.nn.functional as F
from torch import Tensor

from vidgram.base.errors import InputError
from vidgram.media.programs import DecoderError
from vidgram.media.settings import DecodingSettings
from vidgram.neural.hardware import Hardware
from vidgram.video.batches import as_clips
from vidgram.video.encoders import Encoder
from vidgram.video.extract import encode_rows
from vidgram.video.frames import decode


def read_frames(
    video: Path, duration: float, fps: float, numbers: Collection[int], decoding: DecodingSettings
) -> dict[int, np.ndarray]:
    """Those of these frames that the video has. Decoding stops after the last."""
    wanted = set(numbers)
    try:
        with closing(decode(video, duration, fps, decoding)) as frames:
            return {number: frame for number, frame in enumerate(islice(frames, max(wanted) + 1)) if number in wanted}
    except DecoderError as error:
        raise InputError(f"{video} cannot be decoded: {error}.") from error


def encode_window(encoder: Encoder, frames: list[np.ndarray], hardware: Hardware) -> np.ndarray:
    """(1, width): the grid of one row's frames, flat as in a store."""
    return encode_rows(encoder, encoder.prepare(as_clips(np.stack(frames)[None])), hardware).reshape(1, -1)


def by_frame(heat: Tensor, frames: int) -> Tensor:
    """From (time, rows, columns) to (frames, rows, columns). With `enlarged`, this is trilinear upsampling."""
    return F.interpolate(heat[None, None], (frames, *heat.shape[1:]), mode="trilinear")[0, 0]


def enlarged(heat: Tensor, size: tuple[int, int]) -> np.ndarray:
    """From (rows, columns) to the pixels of a frame of this width and height."""
    return F.interpolate(heat[None, None], size[::-1], mode="bilinear")[0, 0].numpy()


def hottest(pixels: np.ndarray) -> tuple[int, int]:
    """(x, y)"""
    y, x = divmod(int(pixels.argmax()), pixels.shape[1])
    return x, y
