"""One track for each video: chosen among the files, and read."""

import io
import logging
import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from vidgram.corpus import howto100m
from vidgram.corpus.harvest_report import HarvestReport
from vidgram.corpus.languages import language_of_suffix
from vidgram.corpus.selection import Selection
from vidgram.corpus.settings import HarvestSettings
from vidgram.corpus.sources import FORMATS, Source, find_sources
from vidgram.corpus.subtitles import Cue, checked_cues, read_cues, read_text, segment_entries
from vidgram.errors import InputError
from vidgram.video.catalogue import VIDEO_SUFFIXES
from vidgram.video.programs import DecoderError
from vidgram.video.settings import DecodingSettings
from vidgram.video.streams import list_streams, read_subtitles

if TYPE_CHECKING:
    from vidgram.corpus.transcription import Transcriber

log = logging.getLogger(__name__)

_TIMEOUT = DecodingSettings().timeout
_PREFERENCE = {suffix: rank for rank, suffix in enumerate(FORMATS)}
_DOWNLOAD_LINE = re.compile(r"https?://\S+|youtube [\w-]{11}")


@dataclass(frozen=True, slots=True)
class Track:
    video: str
    place: str
    content: list[Cue] | str
    """Cues, or untimed text."""


@dataclass
class _Files:
    """What one video has."""

    text: list[tuple[Source, str | None]] = field(default_factory=list)
    """With the language in each name."""
    media: list[Source] = field(default_factory=list)


class TrackReader:
    """Reads the selected videos. Each drop is counted in exactly one shard's report.

    A video's text comes from the first that it has of: timed subtitles, an embedded track, untimed text, Whisper.
    """

    def __init__(
        self,
        settings: HarvestSettings,
        report: HarvestReport,
        selection: Selection,
        transcriber: "Transcriber | None" = None,
    ) -> None:
        self._settings, self._report, self._selection, self._transcriber = settings, report, selection, transcriber

    def read(self, paths: Iterable[Path]) -> Iterator[Track]:
        paths = list(paths)
        with ExitStack() as archives:
            sources = list(find_sources(paths, archives))
            if not any(source.format for source in sources):
                raise InputError(f"There are no subtitle files in {', '.join(map(str, paths)) or 'no path'}.")
            videos = self._by_video(sources)
            chosen = {video: self._choose(video, files.text) for video, files in videos.items() if files.text}
            media = {video: min(files.media, key=_is_sound_only) for video, files in videos.items() if files.media}
            owners = {id(source): video for video, source in chosen.items()}
            for source in sources:
                if source.format == "howto100m":
                    yield from self._read_collection(source, chosen)
                elif (video := owners.get(id(source))) is not None and self._is_included(video, source.place):
                    yield from self._read_video(video, source, media.get(video))
            for video, source in media.items():
                if video not in chosen and self._is_included(video, source.place):
                    yield from self._read_video(video, None, source)

    def _is_included(self, video: str, place: str) -> bool:
        if reason := self._selection.reason_to_drop(video):
            self._report.drop("videos", reason, place)
        return reason is None

    def _by_video(self, sources: list[Source]) -> dict[str, _Files]:
        wanted = self._settings.language
        stems = {source.stem for source in sources if source.format == "media"}
        videos: dict[str, _Files] = {}
        for source in sources:
            video, language = source.video_and_language(wanted, stems)
            if source.format == "howto100m" or not self._selection.owns(video):
                continue
            if source.format is None:
                self._report.drop("files", "not_subtitles", source.place)
            elif source.format == "media":
                videos.setdefault(video, _Files()).media.append(source)
            elif language not in (None, wanted):
                self._report.drop("files", "other_language", source.place)
            else:
                videos.setdefault(video, _Files()).text.append((source, language))
        return videos

    def _choose(self, video: str, tracks: list[tuple[Source, str | None]]) -> Source:
        """Timed text beats untimed text. Then a name that gives the language beats one that does not."""
        ranks = [(source.format == "unsupported", source.format == "txt", not language) for source, language in tracks]
        best = [source for (source, _), rank in zip(tracks, ranks, strict=True) if rank == min(ranks)]
        # Names that differ only in their suffix are one track in several formats, as Whisper writes them.
        rivals: dict[str, list[Source]] = {}
        for source in best:
            rivals.setdefault(source.place.rpartition(".")[0], []).append(source)
        finalists = [min(forms, key=lambda source: _PREFERENCE.get(_suffix(source), 0)) for forms in rivals.values()]
        self._refuse_tie(video, finalists)
        for source, _ in tracks:
            if source is not finalists[0]:
                self._report.drop("files", "equally_good_track" if source in finalists else "duplicate", source.place)
        return finalists[0]

    def _refuse_tie(self, video: str, sources: list[Source]) -> None:
        if len(sources) > 1 and self._settings.duplicates == "error" and not self._selection.reason_to_drop(video):
            places = " and ".join(source.place for source in sources)
            raise InputError(
                f"The video {video} has {len(sources)} tracks: {places}. Keep one, or set duplicates to first."
            )

    def _read_video(self, video: str, text: Source | None, media: Source | None) -> Iterator[Track]:
        if media and (text is None or text.format in ("txt", "unsupported")):
            try:
                streams = list_streams(file := Path(media.place), _TIMEOUT)
                if (index := self._embedded_track(streams.subtitles)) is not None:
                    yield self._read_embedded(video, file, index)
                    if text:
                        self._report.drop("files", "duplicate", text.place)
                    return
                if text is None:
                    yield from self._listen(video, file, streams.has_sound)
            except DecoderError as error:
                if text is None:
                    self._give_up(media, InputError(f"{media.place} cannot be read: {error}."))
        if text:
            yield from self._read_file(video, text)

    def _embedded_track(self, tags: dict[int, str]) -> int | None:
        wanted = self._settings.language
        languages = {index: language_of_suffix(tag, wanted) for index, tag in tags.items()}
        return next((index for sought in (wanted, None) for index in tags if languages[index] == sought), None)

    def _read_embedded(self, video: str, file: Path, index: int) -> Track:
        place = f"{file}, stream {index}"
        try:
            text = read_text(io.BytesIO(read_subtitles(file, index, _TIMEOUT)), place)
            cues = read_cues(text, "srt", place, self._report)
        except InputError as error:
            raise DecoderError(str(error).rstrip(".")) from error
        self._report.kept["embedded_videos"] += 1
        return Track(video, place, cues)

    def _listen(self, video: str, file: Path, has_sound: bool) -> Iterator[Track]:
        if not (has_sound and self._transcriber):
            self._report.drop("videos", "no_subtitles" if has_sound else "no_subtitles_or_sound", str(file))
        elif (segments := self._transcriber.segments(file, _TIMEOUT)) is None:
            self._report.drop("videos", "other_language", str(file))
        else:
            self._report.transcriber = self._transcriber.name
            self._report.kept["transcribed_videos"] += 1
            yield Track(video, str(file), checked_cues(segment_entries(segments), str(file), self._report))

    def _read_file(self, video: str, source: Source) -> Iterator[Track]:
        content: list[Cue] | str
        try:
            if source.format == "unsupported":
                raise InputError(
                    f"{source.place} is in a format that vidgram does not read. "
                    "Convert it to SubRip, with FFmpeg or with yt-dlp's --convert-subs srt."
                )
            with source.open() as stream:
                text = read_text(stream, source.place)
            if source.format == "txt":
                content = "\n".join(text.split("\n")[self._settings.title_lines :])
            else:
                content = read_cues(text, str(source.format), source.place, self._report)
        except InputError as error:
            self._give_up(source, error)
            return
        if isinstance(content, str) and _serves_a_download(content):
            self._report.drop("files", "not_subtitles", source.place)
        else:
            yield Track(video, source.place, content)

    def _give_up(self, source: Source, error: InputError) -> None:
        # One bad download must not stop a million files, but a file asked for by name must be read.
        if source.named:
            raise error
        log.warning("%s", error)
        self._report.drop("videos", "unreadable", str(error))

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


def _suffix(source: Source) -> str:
    return PurePosixPath(source.name).suffix.lower()


def _is_sound_only(source: Source) -> bool:
    return _suffix(source) not in VIDEO_SUFFIXES


def _serves_a_download(text: str) -> bool:
    """Whether a text is yt-dlp's cookies, its list of addresses or its archive of finished videos."""
    lines = [line.strip() for line in text.split("\n") if line.strip() and not line.startswith("#")]
    return "HTTP Cookie File" in text[:40] or (bool(lines) and all(map(_DOWNLOAD_LINE.fullmatch, lines)))
