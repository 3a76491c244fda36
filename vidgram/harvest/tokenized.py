"""A corpus that is already cut into words: one sentence a line, only split at blanks."""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from itertools import islice
from pathlib import Path

from vidgram.base.errors import InputError
from vidgram.base.files import lines_of
from vidgram.subtitles.report import HarvestReport
from vidgram.subtitles.settings import HarvestSettings
from vidgram.subtitles.sources import ARCHIVE_SUFFIXES, Source, find_sources
from vidgram.subtitles.strays import is_about_people, is_paperwork
from vidgram.text.selection import EVERY_VIDEO, Selection
from vidgram.text.sentences import Sentence, write_sentences

_SUFFIXES = (".txt", ".tok")


def harvest_tokenized(
    paths: Iterable[Path | str],
    output: Path,
    settings: HarvestSettings,
    selection: Selection = EVERY_VIDEO,
    *,
    mirrored: bool = False,
) -> HarvestReport:
    """Write the lines of the files in `paths`, and of the .txt and .tok files in its folders and archives.

    A shard takes whole files. Each sentence counts as a video of its own, so that a scale is an even sample.
    With `mirrored`, its words are written from right to left.
    """
    inputs, report = [Path(path) for path in paths], HarvestReport(settings.model_dump(mode="json"))
    with ExitStack() as archives:
        sources = list(find_sources(inputs, archives))
        if not any(map(_is_text, sources)):
            raise InputError(f"There is no {' or '.join(_SUFFIXES)} file in {', '.join(map(str, inputs))}.")
        owned = (source for source in sources if selection.owns(_name(source)))
        sentences = (s for source in owned for s in _sentences(source, settings, selection, report))
        write_sentences((replace(s, words=s.words[::-1]) for s in sentences) if mirrored else sentences, output)
    return report


def read_files(path: Path) -> list[tuple[str, Path]]:
    """The files that decide such a harvest, by their names relative to `path`, in order."""
    if not path.is_dir():
        return [(path.name, path)]
    sources = find_sources([path], None)
    places = [s.place for s in sources if _is_text(s) or s.name.lower().endswith(ARCHIVE_SUFFIXES)]
    return sorted((os.path.relpath(place, path), Path(place)) for place in places)


def _is_text(source: Source) -> bool:
    is_aside = is_paperwork(source.stem) or is_about_people(source.stem)
    return source.named or (source.suffix in _SUFFIXES and not is_aside)


def _name(source: Source) -> str:
    return f"{source.folder}/{source.name}".removeprefix("/")


def _sentences(
    source: Source, settings: HarvestSettings, selection: Selection, report: HarvestReport
) -> Iterator[Sentence]:
    if not _is_text(source):
        report.drop("files", "not_subtitles", source.place)
        return
    report.kept["files"] += 1
    with source.open_packed() as stream:
        for number, line in islice(enumerate(lines_of(stream, source.place), 1), settings.title_lines, None):
            if "\0" in line:
                raise InputError(f"{source.place}, line {number} holds a NUL character. Save the file as UTF-8 text.")
            if not (words := tuple(line.split())):
                continue
            if reason := selection.reason_to_drop(name := f"{_name(source)}:{number}"):
                report.drop("videos", reason)
            elif not settings.min_words <= len(words) <= settings.max_words:
                report.drop("sentences", "too_short" if len(words) < settings.min_words else "too_long")
            else:
                report.kept.update(videos=1, sentences=1, words=len(words))
                yield Sentence(name, name, None, None, words, settings.language)
