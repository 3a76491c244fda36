"""Batches for several encoders from one decoding of each video, made in threads while the encoders run."""

import queue
import threading
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from vidgram.base.errors import InputError
from vidgram.media.programs import DecoderError
from vidgram.media.settings import DecodingSettings
from vidgram.media.streams import list_streams
from vidgram.video.encoders import Encoder, SoundEncoder
from vidgram.video.frames import decode, decode_sound, plan_rows


class Batch(NamedTuple):
    """Consecutive rows of one video, prepared for one encoder."""

    video: Path
    encoder: int
    clips: torch.Tensor


def read_ahead(
    videos: dict[Path, float], encoders: Sequence[Encoder], decoding: DecodingSettings
) -> Generator[Batch | Path]:
    """Each video's batches in order, and then its path to say that it is whole. Videos interleave.

    `videos` gives each file's duration. Memory is bounded by a few batches for each decoder.
    """
    ready: queue.Queue[Batch | Path | Exception] = queue.Queue(2 * decoding.decoders)
    stopped = threading.Event()

    def offer(item: Batch | Path | Exception) -> bool:
        while not stopped.is_set():
            try:
                ready.put(item, timeout=0.1)
                return True
            except queue.Full:
                continue
        return False

    def read(video: Path) -> None:
        try:
            with closing(_batches(video, videos[video], encoders, decoding)) as batches:
                if all(map(offer, batches)):
                    offer(video)
        except DecoderError as error:
            offer(InputError(f"{video} cannot be decoded: {error}. Replace or remove it, and catalogue again."))
        except Exception as error:
            offer(error)

    pool = ThreadPoolExecutor(decoding.decoders)
    try:
        for video in videos:
            pool.submit(read, video)
        for _ in videos:
            while isinstance(item := ready.get(), Batch):
                yield item
            if isinstance(item, Exception):
                raise item
            yield item
    finally:
        stopped.set()
        pool.shutdown(cancel_futures=True)


def _batches(video: Path, duration: float, encoders: Sequence[Encoder], decoding: DecodingSettings) -> Generator[Batch]:
    """A video without a sound track has no batches for the encoders that listen."""
    listeners = [index for index, each in enumerate(encoders) if isinstance(each, SoundEncoder)]
    for index in listeners if listeners and list_streams(video, decoding.timeout).has_sound else ():
        settings = encoders[index].settings
        with closing(decode_sound(video, duration, settings, decoding.timeout)) as rows:
            while sounds := list(islice(rows, max(1, decoding.batch_frames // settings.frames))):
                yield Batch(video, index, encoders[index].prepare(torch.from_numpy(np.stack(sounds))))
    collectors = {
        index: _Collector(plan_rows(duration, each.settings), decoding.batch_frames)
        for index, each in enumerate(encoders)
        if index not in listeners
    }
    if not collectors:
        return
    with closing(decode(video, duration, encoders[0].settings.fps, decoding)) as frames:
        for number, frame in enumerate(frames):
            for index, collector in collectors.items():
                for pixels in collector.take(number, frame):
                    yield Batch(video, index, encoders[index].prepare(as_clips(pixels)))


def as_clips(pixels: np.ndarray) -> torch.Tensor:
    """From decoded frames, (rows, frames, height, width, 3), to what an encoder prepares."""
    return torch.from_numpy(pixels / np.float32(255)).permute(0, 1, 4, 2, 3)


class _Collector:
    """Keeps the frames that one encoder's plan names, until they fill a batch."""

    def __init__(self, plan: np.ndarray, batch_frames: int) -> None:
        self.row = plan.shape[1]
        self.batch = max(1, batch_frames // self.row) * self.row
        self.wanted = plan.ravel()[::-1].tolist()
        self.frames: list[np.ndarray] = []

    def take(self, number: int, frame: np.ndarray) -> Iterator[np.ndarray]:
        """The batches that this frame completes: (rows, frames, height, width, 3)."""
        while self.wanted and self.wanted[-1] == number:
            self.wanted.pop()
            self.frames.append(frame)
            if len(self.frames) == self.batch or not self.wanted:
                yield np.stack(self.frames).reshape(-1, self.row, *frame.shape)
                self.frames = []
