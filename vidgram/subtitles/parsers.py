"""Each subtitle format, read into cues."""

import logging
import re
from collections.abc import Iterator
from itertools import pairwise

import pysubs2
from pysubs2.time import timestamp_to_ms

from vidgram.base.errors import InputError
from vidgram.base.files import parse_json
from vidgram.subtitles.cues import Cue, Entry, checked_cues
from vidgram.subtitles.report import HarvestReport
from vidgram.subtitles.segments import json_entries
from vidgram.subtitles.stamps import stamped_entries
from vidgram.subtitles.tables import is_table, table_entries
from vidgram.subtitles.timed_xml import xml_entries

# Loose on purpose: a damaged timing line must end the cue before it, and not become that cue's text.
_TIMING = re.compile(r"\s*+(?:\S{0,40}\s*-->|\d+:\d\d:\d\d[,.]\d+\W+\d+:\d\d)")
_DELIMITER = "[,.:\uff0c\uff0e\u3002\uff1a]"
_SRT_TIME = rf"(\d{{1,10}}){_DELIMITER}(\d{{1,10}}){_DELIMITER}(\d{{1,10}}){_DELIMITER}?(\d{{0,10}})"
_VTT_TIME = r"(?:(\d{1,10}):)?([0-5]?\d):([0-5]?\d)\.(\d{1,3})"
_SRT_TIMES = re.compile(rf"{_SRT_TIME} *-[ -] *> *{_SRT_TIME}")
# SubViewer, which YouTube Studio exports as .sbv, has a comma in place of WebVTT's arrow.
_VTT_TIMES = re.compile(rf"{_VTT_TIME}\s*(?:-->|,)\s*{_VTT_TIME}")
_VTT_ASIDE = re.compile(r"\n[ \t]*\n(?:NOTE|STYLE|REGION)\b.*?(?=\n[ \t]*\n|\Z)", re.DOTALL)
_SUBTITLES_AS_TEXT = re.compile(r"\s*(?:WEBVTT|\d+\s+\S+ --> \S+ *\n)")
_MALFORMED = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, SyntaxError, RecursionError)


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
            return table_entries(text, place)
        case "xml":
            return xml_entries(text)
        case "ass" | "ssa" | "sami":
            events = enumerate(_events(text, format), 1)
            return [(f"cue {n}", cue.start / 1000, cue.end / 1000, cue.plaintext) for n, cue in events if cue.is_text]
        case "txt" | "txt-stamped" | "lrc" if not _SUBTITLES_AS_TEXT.match(text):
            return table_entries(text, place) if is_table(text.split("\n")) else stamped_entries(text, place)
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
    """The cues of SubRip, WebVTT or SubViewer. A broken cue costs only itself, and has a line number.

    pysubs2's own readers would take a broken timing line, or the name of a WebVTT cue, for the text of the cue before.
    """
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
    """The start and end in a timing line, in seconds. Both are None if the line is broken."""
    # A file's suffix and header are often left over from a conversion, so the other syntax is tried too.
    for syntax in (_VTT_TIMES, _SRT_TIMES) if is_vtt else (_SRT_TIMES, _VTT_TIMES):
        found = syntax.match(timing)
        if not found:
            continue
        start, end = found.groups("0")[:4], found.groups("0")[4:]
        if syntax is _VTT_TIMES:
            return timestamp_to_ms(start) / 1000, timestamp_to_ms(end) / 1000
        return _srt_seconds(start), _srt_seconds(end)
    return None, None


def _srt_seconds(fields: tuple[str, ...]) -> float:
    """SubRip's last field counts milliseconds however few its digits are, while WebVTT's is a decimal fraction."""
    return pysubs2.make_time(*(int(field or 0) for field in fields)) / 1000
