"""Heat maps of phrases over the frames of a video file."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from vidgram.base.errors import InputError
from vidgram.grounding.frames import by_frame, encode_window, enlarged, read_frames
from vidgram.grounding.model import ClipModel
from vidgram.grounding.settings import Rollout
from vidgram.grounding.words import Words
from vidgram.media.probe import measure_duration
from vidgram.media.programs import DecoderError, require
from vidgram.media.settings import DecodingSettings
from vidgram.video.encoders import load_encoder
from vidgram.video.frames import count_frames, plan_rows


@dataclass(frozen=True)
class Moment:
    seconds: float
    frame: np.ndarray
    """(height, width, 3), uint8."""
    heat: list[np.ndarray]
    """(height, width) for each phrase."""


class Grounder:
    def __init__(self, model: ClipModel, rollout: Rollout) -> None:
        require("ffmpeg", "ffprobe")
        self.model, self.rollout, self.decoding = model, rollout, DecodingSettings()
        self.encoder = load_encoder(model.blueprint.encoder).to(model.hardware.device)

    def __call__(
        self, video: Path, phrases: Sequence[Words], start: float | None, end: float | None, count: int
    ) -> list[Moment]:
        """Up to `count` frames, evenly spread. The model sees each amid a row of frames, spaced as in training."""
        settings = self.encoder.settings
        try:
            duration = measure_duration(video, self.decoding.timeout)
        except DecoderError as error:
            raise InputError(f"{video} cannot be read as a video: {error}.") from error
        start, end = start or 0.0, duration if end is None else min(end, duration)
        if not 0 <= start <= end or start >= duration:
            raise InputError(f"{video} lasts {duration:g} s, and has nothing from {start:g} s to {end:g} s.")
        last, place = count_frames(duration, settings.fps) - 1, settings.frames_seen // 2
        times = start + (end - start) * (np.arange(count) + 0.5) / count
        middles = np.unique((times * settings.fps).astype(int).clip(max=last))
        row = plan_rows(duration, settings)[0]
        windows = (middles[:, None] + row - row[place]).clip(0, last).tolist()
        frames = read_frames(video, duration, settings.fps, {n for window in windows for n in window}, self.decoding)
        moments = []
        for window in windows:
            grid = encode_window(self.encoder, [frames[number] for number in window], self.model.hardware)
            frame, (heats,) = frames[window[place]], self.model.heat(grid, phrases, self.rollout)
            size = frame.shape[1], frame.shape[0]
            maps = [enlarged(by_frame(heat, len(window))[place], size) for heat in heats]
            moments.append(Moment((window[place] + 0.5) / settings.fps, frame, maps))
        return moments
