"""What a video encoder is, and how a config entry becomes one."""

import torch
from torch import nn

from vidgram.base.errors import InputError
from vidgram.base.plugins import build, find_class
from vidgram.video.settings import KINDS, EncoderSettings


class Encoder(nn.Module):
    """Turns the frames of a row into one vector. A subclass needs only `forward`."""

    def __init__(self, settings: EncoderSettings) -> None:
        super().__init__()
        self.settings = settings

    def prepare(self, clips: torch.Tensor) -> torch.Tensor:
        """Work for the CPU, such as resizing, which runs beside `forward` in several threads at once.

        `clips` is (rows, frames, 3, height, width), float32 RGB in [0, 1]. The size varies with the video.
        """
        return clips

    def forward(self, clips: torch.Tensor) -> torch.Tensor:
        """From what `prepare` returned, now on the encoder's device, to (rows, width)."""
        raise NotImplementedError


class SoundEncoder(Encoder):
    """Turns the sound of a row into one vector: `clips` is (rows, samples), mono at 16 kHz, in [-1, 1]."""


class GridEncoder(Encoder):
    """Turns the frames of a row into a grid of regions: `forward` gives (rows, time, height, width, channels).

    The grid must cover the whole frame, so `prepare` squashes a frame and never crops it.
    """


def load_encoder(settings: EncoderSettings) -> Encoder:
    try:
        kind = find_class(settings.kind, {name: kind.code for name, kind in KINDS.items()}, Encoder)
    except InputError as error:
        hint = " It needs envs/video.yaml, or vidgram's `video` extra." * (settings.environment == "video")
        raise InputError(f"The encoder {error}{hint}") from error
    return build(kind, settings, options=settings.options).eval()
