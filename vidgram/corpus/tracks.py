"""One track for each video: chosen among the files, and read."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from vidgram.corpus import howto100m
from vidgram.corpus.harvest_report import HarvestReport
from vidgram.corpus.selection import Selection
from vidgram.corpus.settings import HarvestSettings
from vidgram.corpus.sources import Source, find_sources
from vidgram.corpus.subtitles import Cue, checked_cues, read_cues, read_text
from vidgram.errors import InputError

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Track:
    video: str
    place: str
    content: list[Cue] | str
    """Cues, or untimed text."""


class TrackReader:
    """Reads the selected videos. Each drop is counted in exactly one shard's report."""

    def __init__(self, settings: HarvestSettings, report: HarvestReport, selection: Selection) -> None:
        self._settings, self._report, self._selection = settings, report, selection

    def read(self, paths: Iterable[Path]) -> Iterator[Track]:
        paths = list(paths)
        with ExitStack() as archives:
            sources = list(find_sources(paths, archives))
            if not any(source.format for source in sources):
                raise InputError(f"There are no subtitle files in {', '.join(map(str, paths)) or 'no path'}.")
            chosen = self._choose(sources)
            videos = {id(source): video for video, source in chosen.items()}
            for source in sources:
                if source.format == "howto100m":
                    yield from self._read_collection(source, chosen)
                elif id(source) in videos and self._is_included(videos[id(source)], source.place):
                    yield from self._read_file(videos[id(source)], source)

    def _is_included(self, video: str, place: str) -> bool:
        if reason := self._selection.reason_to_drop(video):
            self._report.drop("videos", reason, place)
        return reason is None

    def _choose(self, sources: list[Source]) -> dict[str, Source]:
        """Timed text beats untimed text. Then a name that gives the language beats one that does not."""
        wanted = self._settings.language
        candidates: dict[str, list[tuple[tuple[bool, bool], Source]]] = {}
        for source in sources:
            video, language = source.video_and_language(wanted)
            if source.format == "howto100m" or not self._selection.owns(video):
                continue
            if source.format is None:
                self._report.drop("files", "not_subtitles", source.place)
            elif language not in (None, wanted):
                self._report.drop("files", "other_language", source.place)
            else:
                candidates.setdefault(video, []).append(((source.format == "txt", language is None), source))
        chosen = {}
        for video, tracks in candidates.items():
            (best, chosen[video]), *others = sorted(tracks, key=lambda track: track[0])
            self._refuse_tie(video, [source for rank, source in tracks if rank == best])
            for _, source in others:
                self._report.drop("files", "duplicate", source.place)
        return chosen

    def _refuse_tie(self, video: str, sources: list[Source]) -> None:
        if len(sources) > 1 and self._settings.duplicates == "error" and not self._selection.reason_to_drop(video):
            places = " and ".join(source.place for source in sources)
            raise InputError(
                f"The video {video} has {len(sources)} tracks: {places}. Keep one, or set duplicates to first."
            )

    def _read_file(self, video: str, source: Source) -> Iterator[Track]:
        content: list[Cue] | str
        try:
            with source.open() as stream:
                text = read_text(stream, source.place)
            if source.format == "txt":
                content = "\n".join(text.split("\n")[self._settings.title_lines :])
            else:
                content = read_cues(text, str(source.format), source.place, self._report)
        except InputError as error:
            # One bad download must not stop a million files, but a file asked for by name must be read.
            if source.named:
                raise
            log.warning("%s", error)
            self._report.drop("videos", "unreadable", str(error))
        else:
            yield Track(video, source.place, content)

    def _read_collection(self, source: Source, chosen: dict[str, Source]) -> Iterator[Track]:
        with source.open() as stream:
            for video, record in howto100m.read_videos(stream, source.place, self._settings.language):
                place = f"{source.place}, video {video}"
                if not self._selection.owns(video):
                    continue
                if video in chosen:
                    self._refuse_tie(video, [chosen[video], source])
                    self._report.drop("files", "duplicate", place)
                    continue
                chosen[video] = source
                if not self._is_included(video, place):
                    continue
                if (entries := howto100m.entries(record)) is None:
                    self._report.drop("videos", "unreadable", f"{place} lacks three lists of one length.")
                else:
                    yield Track(video, place, checked_cues(entries, place, self._report))
