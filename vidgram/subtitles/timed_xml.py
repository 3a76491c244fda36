"""Subtitles in XML: TTML, and YouTube's srv1, srv2 and srv3.

pysubs2 reads none of YouTube's, nor a TTML file that counts frames or ticks or gives durations.
"""

import math
import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from defusedxml import ElementTree

from vidgram.subtitles.cues import Entry, seconds, time_tag

_OFFSET = re.compile(r"([\d.]+)(h|ms|m|s|f|t)")
_APPLE = re.compile(r"""xmlns:\w+=["']https?://(?:music|itunes)\.apple\.com/lyric-ttml""")
"""In Apple's dialect of TTML, every time counts from the start."""
_ASIDES = ("metadata", "desc", "title", "agent")


def xml_entries(text: str) -> list[Entry]:
    """A file that declares entities is refused, so none is ever expanded."""
    root = ElementTree.fromstring(text.lstrip())
    for element in root.iter():
        element.tag = _local(element.tag)
        element.attrib = {_local(name): value for name, value in element.attrib.items()}
    if root.tag == "tt":
        frame = 1 / float(root.get("frameRate", 30))
        units = {"h": 3600, "m": 60, "s": 1, "ms": 0.001, "f": frame, "t": 1 / float(root.get("tickRate", 1))}
        is_absolute = bool(_APPLE.search(text))
        timed = [cue for body in root.iter("body") for cue in _ttml(body, 0, math.nan, units, is_absolute)]
    elif root.tag in ("timedtext", "transcript"):
        timed = list(_youtube(root))
    else:
        raise ValueError(f"its root is <{root.tag}>")
    return [(f"cue {number}", *cue) for number, cue in enumerate(timed, 1)]


def _local(name: str) -> str:
    return name.rpartition("}")[2]


def _youtube(root: Element) -> Iterator[tuple[float, object, str]]:
    for cue in (element for element in root.iter() if element.tag in ("p", "text")):
        unit = 1 if "start" in cue.attrib else 1000
        start = seconds(cue.get("start", cue.get("t"))) / unit
        duration = cue.get("dur", cue.get("d"))
        for word in cue.iter("s"):
            if math.isfinite(time := start + seconds(word.get("t")) / 1000):
                word.text = time_tag(time) + (word.text or "")
        text = _text(cue, "\n")
        # The others only scroll the window by a line.
        if text.strip() or not (cue.get("a") or cue.get("append")):
            yield start, ... if duration is None else start + seconds(duration) / unit, text


def _ttml(
    element: Element, origin: float, limit: float, units: dict[str, float], is_absolute: bool
) -> Iterator[tuple[float, object, str]]:
    """The cues in an element. The one around it starts at `origin` and ends at `limit`.

    Times count from `origin` or, if they are absolute, from the start of the video.
    """
    zero = 0 if is_absolute else origin
    start = zero + _time(element.attrib["begin"], units) if "begin" in element.attrib else origin
    if start > limit:
        # No player would show it, so it is counted as broken.
        start = math.nan
    if "end" in element.attrib:
        limit = zero + _time(element.attrib["end"], units)
    elif "dur" in element.attrib:
        limit = start + _time(element.attrib["dur"], units)
    has_timed_parts = "begin" not in element.attrib and any("begin" in child.attrib for child in element)
    if element.tag in ("p", "span") and not has_timed_parts:
        yield start, ... if math.isnan(limit) else limit, _text(element, " ")
    elif element.tag not in (*_ASIDES, "br"):
        for child in element:
            yield from _ttml(child, start, limit, units, is_absolute)


def _time(expression: str, units: dict[str, float]) -> float:
    if offset := _OFFSET.fullmatch(expression.strip()):
        return seconds(offset[1]) * units[offset[2]]
    if expression.count(":") == 3:
        clock, _, frames = expression.rpartition(":")
        return seconds(clock) + seconds(frames) * units["f"]
    return seconds(expression)


def _text(element: Element, line_break: str) -> str:
    """`line_break` is what one in the file stands for."""
    parts = [(element.text or "").replace("\n", line_break)]
    for child in element:
        if child.tag not in _ASIDES and child.get("ruby") != "text":
            parts.append("\n" if child.tag == "br" else _text(child, line_break))
        parts.append((child.tail or "").replace("\n", line_break))
    return "".join(parts)
