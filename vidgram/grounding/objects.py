"""The pointing game on held-out clips, against a detector's boxes around the objects that their sentences name."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from tqdm import tqdm

from vidgram.base.errors import InputError
from vidgram.base.files import read_record, write_record
from vidgram.grounding.detection import Detector
from vidgram.grounding.frames import by_frame, enlarged, hottest, read_frames
from vidgram.grounding.model import ClipModel
from vidgram.grounding.scores import Scores
from vidgram.grounding.settings import DetectionSettings, Rollout
from vidgram.media.settings import DecodingSettings
from vidgram.neural.hardware import Hardware
from vidgram.text.sentences import Sentence
from vidgram.video.catalogue import Catalogue
from vidgram.video.clips import ROWS, Clips
from vidgram.video.frames import plan_rows
from vidgram.video.settings import EncoderSettings

KIND, VERSION = "named-objects", 1
MAX_VIDEOS = 1000
"""The detector is slow, and so many give a standard error near one point."""
_PARTS = ROWS // 4, 3 * ROWS // 4
"""Of a clip's eight rows, the two that are scored."""
_SIDE = 100
"""Points and boxes meet on a square of so many cells a side."""
_ALL, _OFF_CENTRE = "All objects", "Objects off the centre"

log = logging.getLogger(__name__)


def detect_objects(
    sentences: Iterable[tuple[int, Sentence]],
    clips: Clips,
    catalogue: Catalogue,
    folder: Path,
    encoder: EncoderSettings,
    settings: DetectionSettings,
    output: Path,
    decoding: DecodingSettings,
    hardware: Hardware,
) -> None:
    """Write, for the middle frame of each scored row, the boxes of each name that one of its sentences has.

    `sentences` come with their numbers in `clips`, video by video.
    """
    detector = Detector(settings.detector, hardware, settings.size)
    if unknown := sorted(set(settings.names) - set(detector.labels.values())):
        raise InputError(f"grounding.detection.names: {settings.detector} has no class {unknown[0]!r}.")
    names = {name: label for label in detector.labels.values() for name in (label.lower(), f"{label.lower()}s")}
    names |= {name: label for label, own in settings.names.items() for name in own}
    entries = {entry.video: entry for entry in catalogue.entries}
    videos = [list(own) for _, own in groupby(sentences, lambda item: item[1].video)][:MAX_VIDEOS]
    frames: list[dict[str, Any]] = []
    unseen = 0
    for own in tqdm(videos, "Videos", disable=None):
        entry, rows = entries[own[0][1].video], _named_rows(own, clips, names)
        if not (rows and entry.duration):
            continue
        numbers = plan_rows(entry.duration, encoder)[list(rows), encoder.frames_seen // 2].tolist()
        pictures = read_frames(folder / str(entry.file), entry.duration, encoder.fps, numbers, decoding)
        for (sentence, part, named), number in zip(rows.values(), numbers, strict=True):
            queries = detector(Image.fromarray(pictures[number]))
            chances, classes = queries.chances.max(1)
            boxes: dict[str, list[list[float]]] = {}
            for query in (chances >= settings.threshold).nonzero()[:, 0].tolist():
                box = [round(side, 4) for side in queries.boxes[query].tolist()]
                boxes.setdefault(detector.labels[int(classes[query])], []).append(box)
            found = {name: boxes[names[name]] for name in sorted(named) if names[name] in boxes}
            unseen += len(named) - len(found)
            frames += [{"video": entry.video, "sentence": sentence, "part": part, "boxes": found}] if found else []
    if not frames:
        raise InputError(f"{settings.detector} finds nothing that the held-out sentences name. Add to detection.names.")
    write_record(output, KIND, VERSION, {"videos": len(videos), "unseen": unseen, "frames": frames})


def _named_rows(
    sentences: Sequence[tuple[int, Sentence]], clips: Clips, names: Mapping[str, str]
) -> dict[int, tuple[int, int, set[str]]]:
    """By a video's row: a sentence and a part that lead to it, and the names in all such sentences."""
    rows: dict[int, tuple[int, int, set[str]]] = {}
    for number, sentence in sentences:
        if named := set(names_in(sentence.words, names)):
            for part in _PARTS:
                rows.setdefault(clips.row(number, part, sentence.video), (number, part, set()))[2].update(named)
    return rows


def names_in(words: Sequence[str], names: Mapping[str, str]) -> Iterator[str]:
    """The longest name at each place, so that a hot dog is no dog."""
    start = 0
    while start < len(words):
        ends = range(min(start + 3, len(words)), start, -1)
        end = next((end for end in ends if " ".join(words[start:end]) in names), None)
        if end:
            yield " ".join(words[start:end])
        start = end or start + 1


def score_objects(model: ClipModel, detected: Path, clips: Clips, rollout: Rollout) -> Scores:
    """The model is given a name alone. Its heat map's peak is a hit in any box of that name's class."""
    record, seen = read_record(detected, KIND, VERSION), model.blueprint.encoder.frames_seen
    masks, hits = [], []
    for frame in record["frames"]:
        grid = clips.one(np.array([frame["sentence"]]), frame["part"])
        (heats,) = model.heat(grid, [name.split() for name in frame["boxes"]], rollout)
        for heat, boxes in zip(heats, frame["boxes"].values(), strict=True):
            x, y = hottest(enlarged(by_frame(heat, seen)[seen // 2], (_SIDE, _SIDE)))
            masks.append(_covered(boxes))
            hits.append(masks[-1][y, x])
    inside, middle = np.array(masks), _SIDE // 2
    groups = {_ALL: np.ones(len(inside), bool), _OFF_CENTRE: ~inside[:, middle, middle]}
    scores = Scores({}, {}, [])
    for heading, chosen in ((heading, chosen) for heading, chosen in groups.items() if chosen.any()):
        shares = 100 * inside[chosen].mean(0)
        scores.values[heading] = 100 * float(np.array(hits)[chosen].mean())
        guesses = shares.mean(), shares[middle, middle], shares.max()
        labels = "A random point", "The centre", "The best fixed point, chosen on these boxes"
        for label, value in zip(labels, guesses, strict=True):
            scores.baselines.setdefault(label, {})[heading] = float(value)
    scores.notes.append(
        f"{len(inside):,} names in {len(record['frames']):,} frames of {record['videos']:,} held-out videos. "
        f"For {groups[_OFF_CENTRE].sum():,} of them no box holds the centre. "
        f"Left out: {record['unseen']:,} names for which the detector has no box. The rollout is {rollout}."
    )
    log.info("%s", scores.values)
    return scores


def _covered(boxes: Sequence[Sequence[float]]) -> np.ndarray:
    """(rows, columns): the cells whose middle lies in a box."""
    left, top, right, bottom = np.array(boxes).T[:, :, None]
    places = (np.arange(_SIDE) + 0.5) / _SIDE
    rows, columns = (top <= places) & (places <= bottom), (left <= places) & (places <= right)
    return (rows[:, :, None] & columns[:, None]).any(0)
