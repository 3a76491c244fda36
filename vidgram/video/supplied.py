"""Features that were computed elsewhere: one `.npy` a video, or an expert of the Video Pentathlon."""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import asdict, replace
from pathlib import Path, PurePosixPath
from typing import IO, Any

import numpy as np
from tqdm import tqdm

from vidgram.base.errors import InputError
from vidgram.base.files import walk, write_record
from vidgram.datasets.pentathlon import read_expert
from vidgram.media.archives import DAMAGE, open_zip
from vidgram.sources.settings import SuppliedSettings
from vidgram.video.catalogue import VERSION, VIDEO_SUFFIXES, Catalogue, Entry
from vidgram.video.store import Features, write_store

NOMINAL_SECONDS = 1.0
"""The duration of a video that has neither a file nor a rate. Captions of whole videos do not depend on it."""

_SLACK_ROWS = 1.5
"""Extractors differ in what they do with a last, partial row."""

log = logging.getLogger(__name__)


def catalogue_features(
    videos: Iterable[str] | Catalogue, source: Path, output: Path, settings: SuppliedSettings
) -> Catalogue:
    """Write the catalogue of the videos that `source` has sound features for.

    Given ids, it serves a corpus without video files, and the rows decide the durations. Given a catalogue, it
    keeps the durations and files, and drops the videos whose features are absent, damaged or of another length.
    """
    entries = videos.entries if isinstance(videos, Catalogue) else [Entry(video) for video in sorted(set(videos))]
    with ExitStack() as stack:
        supply = _Supply(source, settings, stack)

        def inspect(entry: Entry) -> Entry:
            try:
                return replace(entry, duration=supply.read(entry.video, entry.duration)[1])
            except _Unusable as error:
                log.warning("%s", error)
                return replace(entry, duration=None, reason=error.reason, message=str(error))

        catalogue = Catalogue(tuple(e if e.reason else inspect(e) for e in tqdm(entries, "Features", disable=None)))
    log.info("%d of %d videos are usable. Dropped: %s", len(catalogue.durations()), len(entries), catalogue.drops())
    write_record(output, "catalogue", VERSION, {"videos": [asdict(entry) for entry in catalogue.entries]})
    return catalogue


def import_features(
    videos: Iterable[str] | Catalogue, source: Path, output: Path, settings: SuppliedSettings
) -> dict[str, int]:
    """Write the store `output` for these ids, or for a catalogue's usable videos. Each must have features.

    `source` is a folder or zip of `{id}.npy` or `{id}.mp4.npy`; with `settings.expert`, a Pentathlon release.
    Return the counts of `videos`, of `rows`, and of videos that are `blank`: the expert found no sound, text, face
    or speech in them. As in the paper's code, each of those gets one row of zeros.
    """
    durations = videos.durations() if isinstance(videos, Catalogue) else dict.fromkeys(sorted(set(videos)))
    counts = Counter(videos=len(durations), rows=0, blank=0)
    with ExitStack() as stack:
        supply = _Supply(source, settings, stack)

        def features() -> Iterator[Features]:
            for video, known in tqdm(durations.items(), "Importing", unit="video", disable=None):
                rows, duration, blank = supply.read(video, known)
                counts.update(rows=len(rows), blank=blank)
                yield video, rows, settings.seconds_per_row or duration / len(rows), duration

        recipe = {"kind": "supplied", **settings.identity(exclude={"label", "width"})}
        write_store(output, recipe, supply.width, features())
    if counts["blank"]:
        log.warning("%d of %d videos have no %s, and get zeros.", counts["blank"], len(durations), settings.expert)
    log.info("Imported %d rows of width %d for %d videos.", counts["rows"], supply.width, len(durations))
    return dict(counts)


class _Unusable(InputError):
    """A fault of one video's features. `reason` is the catalogue's word for it."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason


class _Supply:
    """The features of a source, by video. They all have one `width`."""

    def __init__(self, source: Path, settings: SuppliedSettings, stack: ExitStack) -> None:
        self._source, self._settings = source, settings
        self._load: Callable[[str], tuple[str, Any]]
        if settings.expert:
            place, arrays = read_expert(source, settings.expert, settings.pooled)
            self._videos = arrays.keys()
            self._load = lambda video: (f"{place}, video {video},", arrays[video])
        else:
            files = _ArrayFiles(source, stack)
            self._videos, self._load = files.names.keys(), files.load
        self._reference = "the configured width is"
        self.width = settings.width or self._first_width()

    def read(self, video: str, duration: float | None) -> tuple[np.ndarray, float, bool]:
        """The (rows, width) features, the video's seconds, and whether the rows are zeros for lack of any."""
        place, rows = self._rows(video)
        rate = self._settings.seconds_per_row
        if rows is None:
            return np.zeros((1, self.width)), duration or rate or NOMINAL_SECONDS, True
        if rows.shape[1] != self.width:
            raise InputError(f"{place} has width {rows.shape[1]}, and {self._reference} {self.width}.")
        if rate and duration and abs(len(rows) - duration / rate) > _SLACK_ROWS:
            raise _Unusable(
                "mismatched",
                f"{place} has {len(rows)} rows for {duration:g} s of video, which does not fit {rate:g} s a row.",
            )
        return rows, duration or (len(rows) * rate if rate else NOMINAL_SECONDS), False

    def _rows(self, video: str) -> tuple[str, np.ndarray | None]:
        if video not in self._videos:
            raise _Unusable("missing", f"{self._source} has no features for the video {video}.")
        place, rows = self._load(video)
        if not isinstance(rows, np.ndarray | float) or np.asarray(rows).dtype.kind not in "fiu":
            raise _Unusable("unreadable", f"{place} is not an array of numbers.")
        if self._settings.expert and np.isnan(rows).all():
            return place, None
        if np.ndim(rows) not in (1, 2) or not np.size(rows):
            raise _Unusable("unreadable", f"{place} has shape {np.shape(rows)}, and not (rows, width).")
        if not np.isfinite(rows).all():
            raise _Unusable("unreadable", f"{place} holds values that are not finite.")
        return place, np.atleast_2d(np.asarray(rows))

    def _first_width(self) -> int:
        """From the whole source, so that all shards agree, even an empty one."""
        for video in self._videos:
            try:
                place, rows = self._rows(video)
            except _Unusable:
                continue
            if rows is not None:
                self._reference = f"{place} has"
                return rows.shape[1]
        raise InputError(f"{self._source} holds no usable features.")


class _ArrayFiles:
    """The `.npy` files anywhere in a folder or zip. Only those that are asked for are opened."""

    def __init__(self, source: Path, stack: ExitStack) -> None:
        self._source = source
        self._open: Callable[[str], IO[bytes]]
        if source.is_dir():
            names = [name for name, _ in walk(source)]
            self._open = lambda name: (source / name).open("rb")
        else:
            try:
                members = {member.name: member for member in stack.enter_context(open_zip(source))}
            except (OSError, *DAMAGE) as error:
                raise InputError(f"{source} is not a folder or zip of .npy files: {error}.") from error
            names, self._open = list(members), lambda name: members[name].open()
        self.names: dict[str, list[str]] = defaultdict(list)
        for name in sorted(names):
            if (file := PurePosixPath(name)).suffix.lower() == ".npy" and not file.name.startswith("."):
                # HowTo100M's are named after the video's file: ID.mp4.npy or ID.webm.npy.
                video = PurePosixPath(file.stem)
                self.names[video.stem if video.suffix.lower() in VIDEO_SUFFIXES else file.stem].append(name)
        if not self.names:
            raise InputError(f"{source} holds no .npy file.")

    def load(self, video: str) -> tuple[str, np.ndarray]:
        name, *rivals = self.names[video]
        place = f"{self._source}/{name}"
        if rivals:
            raise _Unusable("ambiguous", f"{place} and {rivals[0]} both hold the video {video}.")
        try:
            with self._open(name) as stream:
                return place, np.lib.format.read_array(stream, allow_pickle=False)
        except (OSError, ValueError, *DAMAGE) as error:
            raise _Unusable("unreadable", f"{place} cannot be read as a .npy array: {error}.") from error
