"""Each subtitle format, read into cues."""

import csv
import io
import json
import math
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import pairwise
from typing import IO, Any, NamedTuple

import srt
import webvtt

from vidgram.corpus.harvest_report import HarvestReport
from vidgram.corpus.sheet import whisper_header
from vidgram.errors import InputError

MAX_BYTES = 100_000_000
"""Of one video's subtitles. A day of speech takes 20 MB as json3, the wordiest format."""
MAX_CUE = 20_000
"""Characters, with markup."""

# Loose on purpose: a damaged timing line must end the cue before it, and not become that cue's text.
_TIMING = re.compile(r"\s*+(?:\S{0,40}\s*-->|\d+:\d\d:\d\d[,.]\d+\W+\d+:\d\d)")
# Parsing each cue whole would take a sixth of a harvest's time.
_SRT_TIMING = re.compile(f"({srt.RGX_TIMESTAMP}) --> ({srt.RGX_TIMESTAMP})")
_VTT_ASIDE = re.compile(r"\n[ \t]*\n(?:NOTE|STYLE|REGION)\b.*?(?=\n[ \t]*\n|\Z)", re.DOTALL)


class Cue(NamedTuple):
    """Text shown from `start` to `end`, in seconds. It keeps its line breaks, markup and WebVTT time tags."""

    start: float
    end: float
    text: str


Entry = tuple[str, Any, Any, Any]
"""A cue as its file has it, unchecked: its place in the file, start, end and text."""


def read_text(stream: IO[bytes], place: str) -> str:
    if len(content := stream.read(MAX_BYTES + 1)) > MAX_BYTES:
        raise InputError(f"{place} is larger than {MAX_BYTES // 10**6} MB. Split it into several files.")
    try:
        return io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig").read()
    except UnicodeDecodeError as error:
        raise InputError(f"{place} is not UTF-8 text ({error.reason}). Save it as UTF-8.") from error


def read_cues(text: str, format: str, place: str, report: HarvestReport) -> list[Cue]:
    """The cues of an `srt`, `vtt`, `json` (json3 or Whisper) or `tsv` file. Bad ones are counted in `report`."""
    if not text.strip():
        return []
    if format == "json":
        try:
            entries = list(_json_entries(json.loads(text)))
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
            raise InputError(f"{place} is not valid json3 or Whisper JSON: {error}.") from error
    elif format == "tsv":
        entries = list(_table_entries(text, place))
    else:
        is_vtt = text.lstrip().startswith("WEBVTT")
        entries = list(_timed_entries(_VTT_ASIDE.sub(_blank_lines, text) if is_vtt else text, is_vtt))
        if not is_vtt and all(start is None for _, start, _, _ in entries):
            raise InputError(f"{place} has no timing line such as 00:00:01,000 --> 00:00:02,500.")
    return checked_cues(entries, place, report)


def checked_cues(entries: list[Entry], place: str, report: HarvestReport) -> list[Cue]:
    """The entries that have text and sound times, in order of time."""
    cues = []
    for where, start, end, text in entries:
        # A table reader has turned HowTo100M's cues such as "350" into numbers, and blank ones into NaN.
        if type(text) in (int, float) and math.isfinite(text):
            text = str(text).removesuffix(".0")
        start, end = _seconds(start), _seconds(end)
        if not 0 <= start <= end < math.inf:
            report.drop("cues", "broken_times", f"{place}, {where}")
        elif not isinstance(text, str) or not text.strip():
            report.drop("cues", "empty", f"{place}, {where}")
        elif len(text) > MAX_CUE:
            report.drop("cues", "too_long", f"{place}, {where}")
        else:
            cues.append(Cue(start, end, text))
    return sorted(cues, key=lambda cue: cue.start)


def _seconds(value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError):
        return math.nan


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
            if re.search(r"\d[.,\s]\d{3}", f"{start}-{end}") or _seconds(start) % 1 > 0 or _seconds(end) % 1 > 0:
                raise InputError(f"{place}, line {number}: times must be whole milliseconds, not {start} and {end}.")
            yield f"line {number}", _seconds(start) / 1000, _seconds(end) / 1000, row.get("text")


def segment_entries(segments: list[dict[str, Any]]) -> list[Entry]:
    """Whisper's segments."""
    return [
        (f"segment {n}", each.get("start"), each.get("end"), _whisper_text(each)) for n, each in enumerate(segments, 1)
    ]


def _json_entries(record: dict[str, Any]) -> Iterator[Entry]:
    if "segments" in record:
        yield from segment_entries(record["segments"])
        return
    for number, event in enumerate(record["events"], 1):
        pieces = event.get("segs", [])
        # The other events place a window or scroll it by a line.
        if not pieces or (event.get("aAppend") and not any(piece.get("utf8", "").strip() for piece in pieces)):
            continue
        start = event.get("tStartMs", 0) / 1000
        text = "".join(
            (_tag(start + piece["tOffsetMs"] / 1000) if "tOffsetMs" in piece else "") + piece.get("utf8", "")
            for piece in pieces
        )
        yield f"event {number}", start, start + event.get("dDurationMs", 0) / 1000, text


def _whisper_text(segment: dict[str, Any]) -> Any:
    words = segment.get("words")
    if not words:
        return segment.get("text")
    # Whisper's words bring their own spaces. WhisperX's do not, and its numerals have no times. Chinese has none.
    joined = "".join(word["word"] for word in words)
    space = "" if " " in joined or joined == str(segment.get("text")).strip() else " "
    return space.join(_tag(word.get("start")) + word["word"] + _tag(word.get("end")) for word in words)


def _tag(seconds: float | None) -> str:
    return "" if seconds is None else f"<{int(seconds // 60):02d}:{seconds % 60:06.3f}>"
