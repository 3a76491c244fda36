"""A model's accuracy in the pointing game. A benchmark's grids are computed once, for every model that shares them."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

import numpy as np
from tqdm import tqdm

from vidgram.base.errors import InputError
from vidgram.base.files import atomic, read_record, write_record
from vidgram.grounding.frames import by_frame, encode_window, enlarged, hottest, read_frames
from vidgram.grounding.interactions import PROTOCOLS, Segment, Target, accuracy, baselines
from vidgram.grounding.model import ClipModel
from vidgram.grounding.scores import Scores
from vidgram.grounding.settings import Rollout
from vidgram.media.settings import DecodingSettings
from vidgram.neural.hardware import Hardware
from vidgram.video.catalogue import Catalogue
from vidgram.video.encoders import load_encoder
from vidgram.video.settings import EncoderSettings
from vidgram.video.store import Features, Store, write_store

VERSION = 1

log = logging.getLogger(__name__)


def _key(segment: Segment, protocol: str) -> str:
    return f"{protocol} {segment.video} {segment.start} {segment.end}"


def encode_segments(
    segments: Sequence[Segment],
    catalogue: Catalogue,
    folder: Path,
    settings: EncoderSettings,
    output: Path,
    decoding: DecodingSettings,
    hardware: Hardware,
) -> None:
    """Write the folder `output`: the grids of each usable segment by each protocol, and the size of each video.

    As in the authors' code, frames come one a second whatever the encoder's rate, and black fills the last window.
    """
    encoder, length = load_encoder(settings).to(hardware.device), settings.frames_seen
    entries = {entry.video: entry for entry in catalogue.entries if entry.duration}
    usable = [segment for segment in segments if segment.video in entries]
    sizes: dict[str, tuple[int, ...]] = {}

    def grids() -> Iterator[Features]:
        for video, group in groupby(tqdm(usable, "Segments", disable=None), lambda segment: segment.video):
            own, file, duration = list(group), folder / str(entries[video].file), entries[video].duration or 0
            (first,) = read_frames(file, duration, 1, [0], decoding.model_copy(update={"short_side": 10**6})).values()
            sizes[video] = first.shape[1::-1]
            frames = read_frames(file, duration, 1, [0, *(n for s in own for n in s.frames("corrected"))], decoding)
            black = np.zeros_like(frames[0])
            for segment in own:
                if segment.start - 1 >= duration:
                    raise InputError(f"{file} ends at {duration:g} s, before its segment at {segment.start} s.")
                encoded: dict[range, np.ndarray] = {}
                for protocol in PROTOCOLS:
                    numbers = segment.frames(protocol)
                    windows = [numbers[at : at + length] for at in range(0, len(numbers), length)]
                    for window in (window for window in windows if window not in encoded):
                        shown = [frames.get(number, black) for number in window] + [black] * (length - len(window))
                        encoded[window] = encode_window(encoder, shown, hardware)
                    rows = np.concatenate([encoded[window] for window in windows])
                    yield _key(segment, protocol), rows, length, len(numbers)

    width = encode_window(encoder, [np.zeros((64, 64, 3), np.uint8)] * length, hardware).shape[1]
    with atomic(output) as partial:
        write_store(partial / "grids", settings.identity(exclude={"label"}), width, grids())
        reasons = {entry.video: entry.reason for entry in catalogue.entries if entry.reason}
        write_record(partial / "videos.json", "segment-videos", VERSION, {"sizes": sizes, "unusable": reasons})


def score_pointing(model: ClipModel, segments: Sequence[Segment], encoded: Path, rollout: Rollout) -> Scores:
    """Hits over boxed seconds, pooled over the segments. `encoded` is what `encode_segments` wrote."""
    store, videos = Store(encoded / "grids"), read_record(encoded / "videos.json", "segment-videos", VERSION)
    scores = Scores({}, {}, [])
    for protocol, heading in PROTOCOLS.items():
        targets: list[Target] = []
        points: list[tuple[int, int]] = []
        dropped: Counter[str] = Counter()
        for segment in (segment for segment in segments if segment.boxes):
            if reason := videos["unusable"].get(segment.video):
                dropped[f"whose video is {reason}"] += len(segment.boxes)
            elif not (size := segment.frame_size(tuple(videos["sizes"][segment.video]), protocol)):
                dropped["in native pixels of a larger copy of the video"] += len(segment.boxes)
            else:
                first, windows, length, _ = store.videos[_key(segment, protocol)]
                heat = model.heat(store.rows[first : first + windows], [segment.words], rollout)
                maps = by_frame(heat.flatten(0, 2), windows * int(length))
                for second, box in segment.boxes.items():
                    # Where the authors have no map for the last second, they keep the point of the one before.
                    points.append(hottest(enlarged(maps[min(second - segment.start, len(maps) - 1)], size)))
                    targets.append(Target(box, size))
        left_out = "".join(f"; left out {count:,} {reason}" for reason, count in dropped.items())
        scores.notes.append(f"{heading}: {len(targets):,} boxes{left_out}.")
        if targets:
            scores.values[heading] = accuracy(targets, points)
            for label, value in baselines(targets).items():
                scores.baselines.setdefault(label, {})[heading] = value
    if not scores.values:
        raise InputError(f"No box can be scored. {' '.join(scores.notes)}")
    scores.notes.append(
        "The corrected protocol shows the model each segment's last second, and reads a video's boxes in its native "
        f"pixels if any exceeds 640 x 360. The rollout is {rollout}."
    )
    log.info("%s", scores.values)
    return scores
