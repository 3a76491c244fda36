"""Which of the wanted videos can be used, and how long each lasts.

The catalogue knows nothing of encoders, because it decides which sentences all compared models train on.
"""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path

from tqdm import tqdm

from vidgram.base.errors import InputError
from vidgram.base.files import read_record, write_record
from vidgram.media.probe import measure_duration
from vidgram.media.programs import DecoderError, require
from vidgram.media.settings import DecodingSettings
from vidgram.subtitles.names import USUAL_VIDEO_SUFFIXES, VIDEO_SUFFIXES, topic_of
from vidgram.subtitles.sheet import is_sheet, read_sheet
from vidgram.subtitles.sources import find_sources, name_videos

VERSION = 1

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Entry:
    video: str
    file: str | None = None
    """Relative to the video folder, or absolute if a sheet lists it."""
    duration: float | None = None
    """In seconds. None if the video is unusable."""
    reason: str | None = None
    """Why it is unusable: `missing`, `ambiguous` or `unreadable`."""
    message: str | None = None
    """The rival files of an ambiguous id, or the decoder's message."""


@dataclass(frozen=True)
class Catalogue:
    entries: tuple[Entry, ...]

    def durations(self) -> dict[str, float]:
        """The seconds of each usable video."""
        return {entry.video: entry.duration for entry in self.entries if entry.duration is not None}

    def drops(self) -> dict[str, int]:
        """The number of unusable videos, by reason."""
        return dict(Counter(entry.reason for entry in self.entries if entry.reason))

    def coverage(self) -> float:
        """The share of the wanted videos that are usable; 1 if none is wanted."""
        return len(self.durations()) / len(self.entries) if self.entries else 1.0

    def check_coverage(self, floor: float) -> None:
        if self.coverage() < floor:
            drops = ", ".join(f"{count} {reason}" for reason, count in self.drops().items())
            example = next((f" For example, {_describe(entry)}." for entry in self.entries if entry.reason), "")
            raise InputError(
                f"Only {len(self.durations())} of {len(self.entries)} videos are usable ({drops}), "
                f"below the floor of {floor:.0%}.{example}"
            )


def catalogue_videos(
    videos: Iterable[str], folder: Path, output: Path, decoding: DecodingSettings | None = None
) -> Catalogue:
    """Find and probe each wanted id's file, such as `{id}.mp4` anywhere under `folder`, which may be a sheet."""
    decoding = decoding or DecodingSettings()
    require("ffmpeg", "ffprobe")
    wanted = sorted(set(videos))
    files = _find_files(set(wanted), folder)

    def inspect(video: str) -> Entry:
        match sorted(files[video]):
            case []:
                return Entry(video, reason="missing")
            case [file]:
                try:
                    return Entry(video, file, measure_duration(folder / file, decoding.timeout))
                except DecoderError as error:
                    return Entry(video, file, reason="unreadable", message=str(error))
            case rivals:
                return Entry(video, reason="ambiguous", message=", ".join(rivals))

    with ThreadPoolExecutor(decoding.decoders) as pool:
        catalogue = Catalogue(tuple(tqdm(pool.map(inspect, wanted), "Probing", len(wanted), disable=None)))
    for entry in catalogue.entries:
        if entry.message:
            log.warning("%s", _describe(entry))
    log.info("%d of %d videos are usable. Dropped: %s", len(catalogue.durations()), len(wanted), catalogue.drops())
    write_record(output, "catalogue", VERSION, {"videos": [asdict(entry) for entry in catalogue.entries]})
    return catalogue


def read_catalogues(paths: Iterable[Path]) -> Catalogue:
    """One or more shards' catalogues, as one."""
    records = (read_record(path, "catalogue", VERSION) for path in paths)
    return Catalogue(tuple(Entry(**entry) for record in records for entry in record["videos"]))


def video_files(source: Path) -> Iterator[tuple[str, str]]:
    """The id and `Entry.file` of each video in a folder or sheet."""
    if is_sheet(source):
        yield from (
            (row.id, str(row.video.absolute())) for row in read_sheet(source) if row.video and row.video.is_file()
        )
        return
    # The subtitles beside the videos help to decide their ids, as they do in the harvest.
    files = name_videos(list(find_sources([source], None)), "")
    videos = [file for file in files if file.suffix in VIDEO_SUFFIXES and Path(file.place).is_file()]
    # An .avi beside an .mp4 is what the .mp4 was made from.
    converted = {file.video for file in videos if file.suffix in USUAL_VIDEO_SUFFIXES}
    for file in videos:
        if file.suffix in USUAL_VIDEO_SUFFIXES or file.video not in converted:
            yield file.video, f"{file.folder}/{file.name}".removeprefix("/")


def _find_files(wanted: set[str], folder: Path) -> dict[str, list[str]]:
    if wanted and not (folder.is_dir() or is_sheet(folder)):
        raise InputError(f"The video folder {folder} does not exist.")
    exact, other = defaultdict(list), defaultdict(list)
    for video, file in video_files(folder) if wanted else ():
        exact[video].append(file)
        # Text that lies elsewhere may have needed more or fewer folders to tell its videos apart.
        name, topic = video.rpartition("/")[2], topic_of(file.rpartition("/")[0])
        for depth in () if Path(file).is_absolute() else range(len(topic) + 1):
            other["/".join((*topic[depth:], name))].append(file)
    return {video: exact[video] or other[video] for video in wanted}


def _describe(entry: Entry) -> str:
    return f"{entry.file or entry.video} is {entry.reason}" + (f": {entry.message}" if entry.message else "")
