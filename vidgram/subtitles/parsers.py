"""Each subtitle format, read into cues."""

import csv
import io
import logging
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import pairwise
from typing import IO

import pysubs2
import srt
import webvtt

from vidgram.base.errors import InputError
from vidgram.base.files import decode, parse_json
from vidgram.subtitles.cues import MAX_BYTES, Cue, Entry, checked_cues, seconds
from vidgram.subtitles.report import HarvestReport
from vidgram.subtitles.segments import json_entries
from vidgram.subtitles.sheet import whisper_header
from vidgram.subtitles.stamps import stamped_entries
from vidgram.subtitles.timed_xml import xml_entries
from vidgram.text.languages import code_page

# Loose on purpose: a damaged timing line must end the cue before it, and not become that cue's text.
_TIMING = re.compile(r"\s*+(?:\S{0,40}\s*-->|\d+:\d\d:\d\d[,.]\d+\W+\d+:\d\d)")
# Parsing each cue whole would take a sixth of a harvest's time.
_SRT_TIMING = re.compile(f"({srt.RGX_TIMESTAMP}) --> ({srt.RGX_TIMESTAMP})")
_VTT_ASIDE = re.compile(r"\n[ \t]*\n(?:NOTE|STYLE|REGION)\b.*?(?=\n[ \t]*\n|\Z)", re.DOTALL)
_SUBTITLES_AS_TEXT = re.compile(r"\s*(?:WEBVTT|\d+\s+\S+ --> \S+ *\n)")
_MALFORMED = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, SyntaxError, RecursionError)


def read_text(stream: IO[bytes], place: str, language: str) -> str:
    if len(content := stream.read(MAX_BYTES + 1)) > MAX_BYTES:
        raise InputError(f"{place} is larger than {MAX_BYTES // 10**6} MB. Split it into several files.")
    return io.StringIO(decode(content, code_page(language)), newline=None).read()


def read_track(text: str, format: str, place: str, report: HarvestReport) -> list[Cue] | str:
    """The cues of a file in one of `FORMATS`, or its text if it has no times. Bad cues are counted in `report`."""
    if not text.strip():
        return []
    try:
        entries = _entries(text, format, place)
    except (*_MALFORMED, pysubs2.Pysubs2Error) as error:
        kind = "json3 or Whisper JSON" if format.startswith("json") else format.upper()
        raise InputError(f"{place} is not valid {kind}: {error}.") from error
    return entries if isinstance(entries, str) else checked_cues(entries, place, report)


def _entries(text: str, format: str, place: str) -> list[Entry] | str:
    match format:
        case "json":
            return json_entries(parse_json(text, place))
        case "jsonl":
            return json_entries([parse_json(line, place) for line in text.split("\n") if line.strip()])
        case "json-text":
            return parse_json(text, place)["text"].strip()
        case "tsv":
            return list(_table_entries(text, place))
        case "xml":
            return xml_entries(text)
        case "ass" | "ssa" | "sami":
            events = enumerate(_events(text, format), 1)
            return [(f"cue {n}", cue.start / 1000, cue.end / 1000, cue.plaintext) for n, cue in events if cue.is_text]
        case "txt" | "lrc" if not _SUBTITLES_AS_TEXT.match(text):
            return stamped_entries(text)
    is_vtt = text.lstrip().startswith("WEBVTT")
    entries = list(_timed_entries(_VTT_ASIDE.sub(_blank_lines, text) if is_vtt else text, is_vtt))
    if not is_vtt and all(start is None for _, start, _, _ in entries):
        raise InputError(f"{place} has no timing line such as 00:00:01,000 --> 00:00:02,500.")
    return entries


def _events(text: str, format: str) -> pysubs2.SSAFile:
    # pysubs2 logs to the root logger. Finding no handler there, Python would add one that repeats all our messages.
    logging.root.addHandler(quiet := logging.NullHandler())
    try:
        return pysubs2.SSAFile.from_string(text, format)
    finally:
        logging.root.removeHandler(quiet)


def _blank_lines(match: re.Match[str]) -> str:
    return "\n" * match[0].count("\n")


def _timed_entries(text: str, is_vtt: bool) -> Iterator[Entry]:
    """The libraries get one cue at a time, so that a broken cue costs only itself and has a line number."""
    lines = text.split("\n")
    timings = [at for at, line in enumerate(lines) if _TIMING.match(line)]
    for at, following in pairwise([*timings, len(lines)]):
        body = [line.strip() for line in lines[at + 1 : following]]
        if following < len(lines):
            _remove_label(body, is_vtt)
        yield f"line {at + 1}", *_times(lines[at].strip(), is_vtt), "\n".join(filter(None, body))


def _remove_label(body: list[str], is_vtt: bool) -> None:
    """Take the next cue's number or name off the end of the lines between two timing lines."""
    last = len(body) - 1
    while last >= 0 and not body[last]:
        last -= 1
    if last < 0:
        return
    adjacent, apart = last == len(body) - 1, last > 0 and not body[last - 1]
    numbered = body[last].lstrip("\ufeff").isdigit()
    if (adjacent and apart) or (numbered and not is_vtt and (adjacent or apart)):
        del body[last]


def _times(timing: str, is_vtt: bool) -> tuple[float | None, float | None]:
    # A file's suffix and header are often left over from a conversion, so the other syntax is tried too.
    readers: tuple[Callable[[str], tuple[float, float]], ...] = (_srt_times, _vtt_times)
    for reader in reversed(readers) if is_vtt else readers:
        try:
            return reader(timing)
        except (ValueError, OverflowError, srt.SRTParseError, webvtt.errors.MalformedCaptionError):
            continue
    return None, None


def _srt_times(timing: str) -> tuple[float, float]:
    if usual := _SRT_TIMING.fullmatch(timing):
        return _srt_seconds(usual[1]), _srt_seconds(usual[2])
    (cue,) = srt.parse(f"1\n{timing}\ntext\n")
    return cue.start.total_seconds(), cue.end.total_seconds()


@lru_cache(maxsize=8)
def _srt_seconds(stamp: str) -> float:
    """A cue mostly starts when one just before it ends."""
    return srt.srt_timestamp_to_timedelta(stamp).total_seconds()


def _vtt_times(timing: str) -> tuple[float, float]:
    if "-->" not in timing:
        # SubViewer, which YouTube Studio exports as .sbv, differs only in this comma.
        timing = timing.replace(",", " --> ")
    (cue,) = webvtt.from_string(f"WEBVTT\n\n{timing}\ntext\n").captions
    start, end = (
        3600 * time.hours + 60 * time.minutes + time.seconds + time.milliseconds / 1000
        for time in (cue.start_time, cue.end_time)
    )
    return start, end


def _table_entries(text: str, place: str) -> Iterator[Entry]:
    lines = text.split("\n")
    if not (header := whisper_header(lines)):
        raise InputError(f"{place} lacks the header of Whisper's table: start, end and text.")
    first, separator, columns = header
    # Whisper quotes nothing, so a quotation mark may be text, and never joins lines.
    is_bare = separator == "\t" or columns[-1] == "text"
    for number, line in enumerate(lines[first:], first + 1):
        if line.strip(f" {separator}") and not whisper_header([line]):
            cells = (
                line.split(separator, len(columns) - 1) if is_bare else next(csv.reader([line], delimiter=separator))
            )
            row = dict(zip(columns, (cell.strip(' "') for cell in cells), strict=False))
            start, end = row.get("start", ""), row.get("end", "")
            if re.search(r"\d[.,\s]\d{3}", f"{start}-{end}") or seconds(start) % 1 > 0 or seconds(end) % 1 > 0:
                raise InputError(f"{place}, line {number}: times must be whole milliseconds, not {start} and {end}.")
            yield f"line {number}", seconds(start) / 1000, seconds(end) / 1000, row.get("text")
