"""Plain text with time stamps: a transcript copied from a page, a recogniser's console, a meeting's export, lyrics."""

import re
from itertools import pairwise

from vidgram.subtitles.cues import MAX_CUE, UNTIMED, Entry, seconds

_CLOCK = r"\d{1,3}(?::[0-5]\d){1,2}(?:[.,]\d{1,3}|[:;]\d\d)?"
_TIME = rf"(?:{_CLOCK}|\d{{1,6}}\.\d{{1,6}}s?|\d{{1,6}}s)"
_TO = r"(?: ?(?:-{1,2}>|→) ?|\t)"
_SPAN = rf"(?:{_TIME}{_TO}{_TIME}|{_CLOCK} ?[-\u2013,] ?{_CLOCK}|{_CLOCK})"
_BRACKETED = rf"[\[(] ?(?:{_SPAN}|{_TIME} ?- ?{_TIME}|\d+(?:\.\d+)?s) ?[\])]"
_NAME = r"[^\W\d][\w.'-]{0,20}(?: [\w.'-]{1,20}){0,3}"
_SURE = [
    re.compile(rf"(?P<time>{_BRACKETED})(?:\[{_CLOCK}\])*[ :\u2013-]*(?P<text>.*)"),
    re.compile(rf"(?P<time>{_SPAN}):?"),
    re.compile(rf"(?P<time>{_TIME}{_TO}{_TIME})\s+(?P<text>.*)"),
    # A speaker's heading: "Ada Brook (00:03):", "Ada Brook  0:03" or "[Ada Brook] 10:02:03".
    re.compile(rf"{_NAME} (?P<time>{_BRACKETED})(?::(?P<text>.*))?"),
    re.compile(rf"(?:{_NAME}(?: {{2,}}|\t| \| )|\[{_NAME}\] |Speaker \w+ )(?P<time>{_SPAN})"),
]
_LIKELY = [re.compile(rf"(?P<time>{_SPAN}):?\s+(?:[|\u2013-] )?(?P<text>.*)")]
"""A line of speech may begin so too: "10:30 is too late"."""
_SAID_AGAIN = re.compile(r"(?:\d+ (?:hours?|minutes?|seconds?)(?:, )?)+")
"""YouTube's page spells each stamp out for screen readers."""
_BARE_SPEAKER = re.compile(r"(?:Speaker \w+|Unknown)")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_LATEST_START = 3600
"""Seconds. A later first stamp is the time of day, or a broadcaster's time code."""


def stamped_entries(text: str) -> list[Entry] | str:
    """The stretches between a text's stamps. If it has none that can time its words, the text without any."""
    plain = _COLOUR.sub("", text).replace("\u00a0", " ")
    lines = [(number, line.strip()) for number, line in enumerate(plain.split("\n"), 1) if line.strip()]
    stamps = [_stamp(line, _SURE + _LIKELY) for _, line in lines]
    if (count := sum(map(bool, stamps))) < 2 or 4 * count < len(lines):
        stamps = [stamp and _stamp(stamp.string, _SURE) for stamp in stamps]
    if not any(stamps):
        return text
    parts: list[tuple[int, list[float], list[str]]] = [(1, [0], [])]
    for (number, line), stamp in zip(lines, stamps, strict=True):
        if stamp:
            parts.append((number, list(map(_seconds, re.findall(_TIME, stamp["time"]))), []))
            line = (stamp.groupdict().get("text") or "").strip()
        is_heading = not parts[-1][2] and (_SAID_AGAIN.fullmatch(line) or _BARE_SPEAKER.fullmatch(line))
        if line and not is_heading:
            parts[-1][2].append(line)
    starts = [times[0] for _, times, _ in parts[1:]]
    entries: list[Entry] = [
        (f"line {number}", times[0], times[1] if times[1:] else ..., "\n".join(said)) for number, times, said in parts
    ]
    in_order = all(a <= b for a, b in pairwise(starts)) or all(times[1:] for _, times, _ in parts[1:])
    is_sparse = len(parts[0][2]) > max(5, len(starts)) or any(len(entry[3]) > MAX_CUE for entry in entries)
    if not in_order or is_sparse or starts[0] >= _LATEST_START or (len(starts) == 1 and len(lines) > 2):
        return "\n".join(entry[3] for entry in entries)
    # What stands above the first stamp is a title, or was said before it.
    _, _, _, above = entries[0]
    return ([("line 1", 0 if starts[0] else UNTIMED, ..., above)] if above else []) + entries[1:]


def _stamp(line: str, patterns: list[re.Pattern[str]]) -> re.Match[str] | None:
    if not (line[0] in "[(" or line[0].isdigit() or ":" in line[:100]):
        return None
    return next(filter(None, (pattern.fullmatch(line) for pattern in patterns)), None)


def _seconds(time: str) -> float:
    """The frames of an editor's time code are left out, since their rate is unknown."""
    return seconds(":".join(re.split("[:;]", time.removesuffix("s"))[:3]))
