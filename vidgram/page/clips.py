"""A few sentences of a corpus, each with frames from the time in which it is said."""

import base64
import io
import logging
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from vidgram.base.files import write_record
from vidgram.media.programs import DecoderError, require
from vidgram.media.settings import DecodingSettings
from vidgram.page.samples import sample_sentences
from vidgram.text.sentences import Sentence
from vidgram.video.catalogue import read_catalogues
from vidgram.video.frames import count_frames, decode

KIND, VERSION = "page-clips", 1

_FRAMES, _FPS = 4, 4
_DECODING = DecodingSettings(short_side=180)
_CANDIDATES_PER_CLIP = 50
_EARLY_SECONDS = 120

log = logging.getLogger(__name__)


def sample_clips(dataset: Path, catalogues: Sequence[Path], videos: Path | None, count: int, output: Path) -> None:
    """Record `count` sentences. Those whose video is a file under `videos` get frames, as JPEG in base 64."""
    entries = {entry.video: entry for entry in read_catalogues(catalogues).entries}
    clips = []
    for sentence in _choose(sample_sentences(dataset, count * _CANDIDATES_PER_CLIP), count):
        clip: dict[str, Any] = {"text": " ".join(sentence.words), "video": sentence.video, "frames": []}
        clip |= {"start": sentence.start, "end": sentence.end, "fault": None}
        entry = entries.get(sentence.video)
        if videos and entry and entry.file and entry.duration:
            require("ffmpeg")
            try:
                clip["frames"] = _frames(videos / entry.file, entry.duration, sentence)
            except DecoderError as error:
                # Videos are often deleted once their features are stored, which should not cost the page.
                log.warning("%s gives no frames for the page: %s", entry.file, error)
                clip["fault"] = str(error)
        clips.append(clip)
    write_record(output, KIND, VERSION, {"clips": clips})


def _choose(sentences: Sequence[Sentence], count: int) -> list[Sentence]:
    """Each video once before any twice. Early sentences come first, because a video is decoded from its start."""
    seen: Counter[str] = Counter()

    def turn(sentence: Sentence) -> int:
        seen[sentence.video] += 1
        return seen[sentence.video]

    return sorted(sorted(sentences, key=lambda sentence: (sentence.start or 0) > _EARLY_SECONDS), key=turn)[:count]


def _frames(video: Path, duration: float, sentence: Sentence) -> list[dict[str, Any]]:
    """The middles of equal parts of the sentence's interval, or of the whole video if it has none."""
    start, end = sentence.start or 0, duration if sentence.end is None else min(sentence.end, duration)
    times = start + (end - start) * (np.arange(_FRAMES) + 0.5) / _FRAMES
    numbers = np.minimum((times * _FPS).astype(int), count_frames(duration, _FPS) - 1).tolist()
    with closing(decode(video, duration, _FPS, _DECODING)) as frames:
        found = {n: _jpeg(frame) for n, frame in enumerate(islice(frames, numbers[-1] + 1)) if n in numbers}
    return [{"seconds": (number + 0.5) / _FPS, "jpeg": found[number]} for number in numbers]


def _jpeg(frame: np.ndarray) -> str:
    file = io.BytesIO()
    Image.fromarray(frame).save(file, "JPEG", quality=82)
    return base64.b64encode(file.getvalue()).decode()
