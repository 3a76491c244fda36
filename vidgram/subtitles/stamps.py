"""Plain text with time stamps: a transcript copied from a page, a recogniser's console, a meeting's export, lyrics."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise

from vidgram.base.errors import InputError
from vidgram.subtitles.cues import MAX_CUE, UNTIMED, Entry, stamp_seconds
from vidgram.subtitles.speakers import is_full_name, looks_like_a_name

_CLOCK = r"(?:\d{1,3}(?:[:;][0-5]\d){1,2}(?:[.,]\d{1,6}|[:;]\d\d)?|\d\d?:[0-5]?\d:[0-5]?\d\.\d{1,3})"
_TIME = rf"(?:{_CLOCK}(?![\d:])|\d{{1,6}}\.\d{{1,6}}s?|\d{{1,6}}s)"
_TO = r"(?: ?(?:-{1,2}>|→) ?|\t)"
_SPAN = rf"(?:{_TIME}{_TO}{_TIME}|{_CLOCK} ?[-\u2013,] ?{_CLOCK}|{_CLOCK})"
_BRACKETED = rf"[\[(] ?(?:{_SPAN}|{_TIME} ?- ?{_TIME}|\d+(?:\.\d+)?s) ?[\])]"
_NAME = r"(?P<name>[^\W\d][\w.'@-]{0,40}(?:,? [\w.'-]{1,20}){0,3}(?: \([^\W\d][^()]{0,30}\))?)"
_SURE = [
    re.compile(rf"(?P<time>{_BRACKETED})(?:\[{_CLOCK}\])*[ :\u2013-]*(?P<text>.*)"),
    re.compile(rf"(?P<time>{_SPAN}):?"),
    re.compile(rf"(?P<time>{_TIME}{_TO}{_TIME})\s+(?P<text>.*)"),
    # A speaker's heading: "Ada Brook (00:03):", "Ada Brook  0:03" or "[Ada Brook] 10:02:03".
    re.compile(rf"{_NAME}:? (?P<time>{_BRACKETED})(?::(?P<text>.*))?"),
    re.compile(rf"{_NAME}(?: {{2,}}|\t| \| )(?P<time>{_SPAN})"),
    re.compile(rf"\[{_NAME}\] (?P<time>{_SPAN})"),
    re.compile(rf"(?P<name>Speaker \w+) (?P<time>{_SPAN})"),
]
_LIKELY = [
    re.compile(rf"(?P<time>{_SPAN}):?\s+(?:[|\u2013-] )?(?P<text>.*)"),
    re.compile(rf"{_NAME}:?\s+(?P<time>{_BRACKETED})\s+(?P<text>.*)"),
    re.compile(rf"{_NAME}(?::| [\u2013•·-])?\s+(?P<time>{_SPAN}):?"),
    re.compile(rf"{_NAME}:?\s+(?P<time>{_SPAN})(?::\s|\t)(?P<text>.*)"),
]
"""A line of speech may look so too: "10:30 is too late". These count only where the text has many stamps."""

_SPELLED = re.compile(
    r"(?=\d)(?:(?P<hours>\d\d?) hours?,? ?)?(?:(?P<minutes>\d\d?) minutes?,? ?)?(?:(?P<seconds>\d\d?) seconds?)?"
)
"""A stamp as Teams and YouTube spell it out for screen readers. It is copied along with the text."""
_SHORT_CLOCK = re.compile(r"(?:\d\d?:)?\d\d?:\d\d")
_SPELLED_HEADING = re.compile(rf"(?:{_NAME}\s+)?(?P<time>(?:\d\d? hours?,? )?\d\d? minutes?,? \d\d? seconds?)[\d:]*")
_ASIDE = re.compile(r"Transcribed by https://otter\.ai|.{1,60} (?:started|stopped) transcription")
_BARE_SPEAKER = re.compile(r"Speaker \w+|Unknown(?: Speaker)?")
_LABEL = re.compile(r"(?:\S+ ){0,5}\S*(?:[\w)\]:]|\b\w\.)")
"""A few words that no sentence mark ends."""
_IN_PASSING = re.compile(rf"[\[(]{_SPAN}[\])]|#\d\d:\d\d:\d\d-\d#")
"""A stamp in the middle of a paragraph, as transcribers and the program f4 set them."""
_ANY_STAMP = re.compile(
    r"(?<![\w:.<\[])(?:\d{1,3}(?:[:;]\d\d?){0,2}[:;]\d\d(?:[.,]\d+)?|\d+h ?\d+m(?: ?\d+s)?|\d+m ?\d+s)(?!\d)"
)
_BEFORE_A_SPOKEN_TIME = re.compile(
    r"\b(?:at|by|from|to|till|until|before|after|about|around|is|was|um|bis|à|las) $", re.IGNORECASE
)
_NEVER_SAID = re.compile(r"0\d?[:;]\d\d?[:;]\d|00:\d\d")
_NUMBERS = re.compile(r"(?:^|[\t,;|])\s*\d[\d.]*\s*[\t,;|]\s*\d[\d.]*\s*(?:[\t,;|]|$)|^\d+\.\d+s?\W+\d+\.\d+s?\W")
"""Two cells with numbers, or two decimals at the start of a line."""
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_REMEDY = "Export it as .srt or .vtt, or without stamps."
_LATEST_START = 3600
"""Seconds. A later first stamp is the time of day, or a broadcaster's time code."""
_LINES_A_STAMP = 4
"""A text with more lines than this for each stamp may only mention times."""
_LONGEST_TITLE = 15
"""Lines."""


@dataclass
class _Part:
    """The text from one stamp to the next. The first part of a file lies above the first stamp, and has no times."""

    line: int
    times: list[str]
    said: list[str] = field(default_factory=list)
    has_speaker: bool = False


def has_stamps(lines: list[str]) -> bool:
    """Whether many of a text's lines have time stamps."""
    return _are_many([_stamp(line, _SURE + _LIKELY) for _, line in _numbered(lines)])


def stamped_entries(text: str, place: str) -> list[Entry] | str:
    """The stretches between a text's stamps. If it has none that can time its words, the text without any.

    Speakers' names above or below the stamps are removed. A text is refused if stamps would be left among its words.
    """
    lines = _numbered(text.split("\n"))
    title, *parts = _split(lines)
    if not parts:
        text = _IN_PASSING.sub(" ", text)
        _refuse_stamps(text.split("\n"), place)
        return text
    if title.said and len(parts[-1].times) > 1 and not parts[-1].said:
        raise InputError(f"{place} seems to have each time stamp below its text. {_REMEDY}")
    _remove_speakers(title, parts)
    _refuse_stamps([line for part in parts for line in part.said], place)
    times = _seconds(parts)
    starts = [start for start, *_ in times]
    entries: list[Entry] = [
        (f"line {part.line}", start, ends[0] if ends else ..., "\n".join(part.said))
        for part, (start, *ends) in zip(parts, times, strict=True)
    ]
    # What stands above the first stamp is a title, or was said before it. An export stamps all that is said.
    above = "\n".join(title.said)
    is_export = len(title.said) <= _LONGEST_TITLE and (parts[0].has_speaker or len(parts[0].times) > 1)
    in_order = all(a <= b for a, b in pairwise(starts)) or all(len(part.times) > 1 for part in parts)
    is_sparse = len(title.said) > max(5, len(parts)) and not is_export
    is_sparse |= any(len(said) > MAX_CUE for said in (above, *(entry[3] for entry in entries)))
    if not in_order or is_sparse or starts[0] >= _LATEST_START or (len(parts) == 1 and len(lines) > 3):
        is_title = is_export and len(parts) > 1
        return "\n".join(["" if is_title else above, *(entry[3] for entry in entries)])
    if above:
        entries.insert(0, ("line 1", UNTIMED if is_export or not starts[0] else 0, ..., above))
    return entries


def _numbered(lines: list[str]) -> list[tuple[int, str]]:
    """The lines that are not blank, with their numbers."""
    plain = (_COLOUR.sub("", line).replace("\u00a0", " ").strip() for line in lines)
    return [(number, _in_digits(line)) for number, line in enumerate(plain, 1) if line]


def _in_digits(line: str) -> str:
    """Write a stamp that is spelled out as a clock's time, or remove it where it only repeats one."""
    if "second" not in line[:120] and "minute" not in line[:120]:
        return line
    heading = _SPELLED_HEADING.fullmatch(line)
    if heading and (not heading["name"] or looks_like_a_name(heading["name"])):
        total = _spelled_seconds(heading["time"])[0]
        return f"{heading['name'] or ''}  {total // 60}:{total % 60:02}".strip()
    clock = _SHORT_CLOCK.match(line)
    if clock:
        rest = line[clock.end() :]
        total, length = _spelled_seconds(rest)
        if length and total == stamp_seconds(clock[0]):
            return f"{clock[0]} {rest[length:]}".strip()
    return line


def _spelled_seconds(text: str) -> tuple[int, int]:
    """The seconds that are spelled out at the start of `text`, and how many characters they take."""
    found = _SPELLED.match(text)
    if not found:
        return 0, 0
    hours, minutes, seconds = map(int, found.groups("0"))
    return 3600 * hours + 60 * minutes + seconds, found.end()


def _stamp(line: str, patterns: list[re.Pattern[str]]) -> re.Match[str] | None:
    if not (line[0] in "[(" or line[0].isdigit() or ":" in line[:100]):
        return None
    for pattern in patterns:
        found = pattern.fullmatch(line)
        name = found and found.groupdict().get("name")
        if found and (not name or pattern in _SURE or looks_like_a_name(name)):
            return found
    return None


def _are_many(stamps: list[re.Match[str] | None]) -> bool:
    count = sum(map(bool, stamps))
    return count >= 2 and _LINES_A_STAMP * count >= len(stamps)


def _split(lines: list[tuple[int, str]]) -> list[_Part]:
    stamps = [_stamp(line, _SURE + _LIKELY) for _, line in lines]
    if not _are_many(stamps):
        stamps = [stamp and _stamp(stamp.string, _SURE) for stamp in stamps]
    parts = [_Part(1, [])]
    for (number, line), stamp in zip(lines, stamps, strict=True):
        if stamp:
            times = re.findall(_TIME, stamp["time"])
            # A page may show one stamp twice, with and without the speaker.
            if parts[-1].said or list(map(stamp_seconds, times)) != list(map(stamp_seconds, parts[-1].times)):
                parts.append(_Part(number, times))
            parts[-1].has_speaker |= "name" in stamp.groupdict()
            line = stamp.groupdict().get("text") or ""
        line = _IN_PASSING.sub(" ", line).strip()
        is_heading = not parts[-1].said and (_SPELLED.fullmatch(line) or _BARE_SPEAKER.fullmatch(line))
        if line and not is_heading and not _ASIDE.fullmatch(line):
            parts[-1].said.append(line)
    return parts


def _remove_speakers(title: _Part, parts: list[_Part]) -> None:
    """Remove the names that stand on lines of their own, just below the stamps or just above them."""
    below = [part.said[0] if len(part.said) > 1 and not part.has_speaker else "" for part in parts]
    names = _speakers(below)
    for part, line in zip(parts, below, strict=True):
        if line in names:
            del part.said[0]
            part.has_speaker = True
    before = [title, *parts[:-1]]
    above = [part.said[-1] if len(part.said) > (part is not title) else "" for part in before]
    names = _speakers(above)
    for earlier, part, line in zip(before, parts, above, strict=True):
        if line in names:
            del earlier.said[-1]
            part.has_speaker = True
            # Teams shows the speaker's initials in place of a picture.
            if earlier.said[-1:] == ["".join(word[0] for word in line.split())]:
                del earlier.said[-1]


def _speakers(lines: list[str]) -> set[str]:
    """Which of these lines are names or cue numbers. There is one for each stamp, empty if nothing stands there."""
    labels = Counter(line for line in lines if len(line) <= 60 and _LABEL.fullmatch(line))
    names = {label for label in labels if looks_like_a_name(label) or label.isdigit()}
    if 5 * labels.total() >= 4 * len(lines) and len(lines) > 1:
        recur = 3 * len(labels) <= 2 * labels.total()
        is_mixed_case = all(label != label.upper() or label.isdigit() for label in labels)
        if recur or (names == labels.keys() and is_mixed_case):
            return set(labels)
    # Some programs name the speaker only where another takes over.
    full_names = {name for name in names if is_full_name(name)}
    opens_or_recurs = lines[0] in full_names or any(labels[name] > 1 for name in full_names)
    turns = sum(labels[name] for name in full_names)
    return full_names if opens_or_recurs and turns >= min(2, len(lines)) else set()


def _seconds(parts: list[_Part]) -> list[list[float]]:
    """The one or two times of each part."""
    stamps = [part.times for part in parts]
    # Teams pads no field, so its 0:0:1.50 is 1 s and 50 ms.
    if any(re.fullmatch(r"\d:(?:\d:\d\d?|\d\d:\d)\.\d+", time) for times in stamps for time in times):
        stamps = [[re.sub(r"(?<=\.)\d+$", lambda ms: ms[0].zfill(3), time) for time in times] for times in stamps]
    return [list(map(stamp_seconds, times)) for times in stamps]


def _refuse_stamps(lines: list[str], place: str) -> None:
    """Stop at lines of speech that hold stamps in an unknown layout. People also mention times, but seldom so."""
    lines = [line.strip() for line in lines if line.strip()]
    found = [
        stamp for line in lines if ":" in line or ";" in line or "m" in line for stamp in _ANY_STAMP.finditer(line)
    ]
    suspects = [stamp.string for stamp in found if _NEVER_SAID.match(stamp[0])]
    at_edges = [stamp.string for stamp in found if _is_at_edge(stamp)] + list(filter(_NUMBERS.search, lines))
    if _LINES_A_STAMP * len(at_edges) >= len(lines):
        suspects = max(suspects, at_edges, key=len)
    # A transcript that has lost its line breaks counts up from its first minute.
    if len(found) > 2 and found[0][0].startswith("0:") and found[0].start() == 0:
        suspects = [stamp.string for stamp in found]
    if len(suspects) > 1:
        raise InputError(
            f"{place} has time stamps in a layout that vidgram does not know, as in {suspects[0][:80]!r}. "
            f"They would be read as words. {_REMEDY}"
        )


def _is_at_edge(stamp: re.Match[str]) -> bool:
    """Whether a time opens or ends its line, or follows only a label."""
    before, after = stamp.string[max(0, stamp.start() - 60) : stamp.start()], stamp.string[stamp.end() :][:20]
    if _BEFORE_A_SPOKEN_TIME.search(before):
        return False
    ends_line = re.fullmatch(r"(?: ?[AP]M)?[\])>*:]*", after)
    is_labelled = len(before) < 60 and not any(word.islower() for word in before.split()[-1:])
    return bool(ends_line) or is_labelled
