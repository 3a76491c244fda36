"""Refusing a text whose time stamps have a layout that `stamps.py` does not know, before they become words.

People mention times and amounts too, but seldom in the same place on line after line.
"""

import re

from vidgram.base.errors import InputError

LINES_A_STAMP = 4
"""A text with more lines than this for each stamp may only mention times."""
REMEDY = "Export it as .srt or .vtt, or without stamps."

_CLOCK = re.compile(
    r"(?<![\w:.<\[])(?:\d{1,3}(?:[:;]\d\d?){0,2}[:;]\d\d(?:[.,]\d+)?|\d+h ?\d+m(?: ?\d+s)?|\d+m ?\d+s)(?!\d)"
)
_NEVER_SAID = re.compile(r"0\d?[:;]\d\d?[:;]\d|00:\d\d")
_BEFORE_A_SPOKEN_TIME = re.compile(
    r"\b(?:at|by|from|to|till|until|before|after|about|around|is|was|um|bis|à|las) $", re.IGNORECASE
)
_LABEL = r"(?:[^\sa-z\d]\S*\s+){0,4}"
"""A speaker's name, or nothing."""
_NUMBER = r"(?:\d+\.\d+s?|\d{3,})"
_OTHER_NOTATIONS = (
    re.compile(r"(?:^|[,;|])\d[\d.]*[,;|]\d[\d.]*[,;|]\D"),  # Ada,1.2,3.4,Peel it.
    re.compile(r"\t\d[\d.]*\t|^\d+\.\d+\t"),  # A number in a cell between tabs.
    re.compile(rf"^{_LABEL}\W?{_NUMBER}\W{{1,5}}{_NUMBER}(?:[\s:)\]]|$)"),  # Ada 1.20-3.40: Peel it.
    re.compile(r"^(?:\W?0\d?\.\d\d\.\d\d|<\d+:\d\d>)"),  # 00.00.03 or <00:03>
    re.compile(r"^\d+(?:\.\d+)? ?(?:s|ms|sec|seconds?|min|minutes?)$"),  # 3 seconds
)
_REACH = 200
"""The characters at the start of a line in which such notations are looked for."""


def refuse_stamps(lines: list[str], place: str) -> None:
    """Raise an `InputError` if the lines, which are about to be taken for speech, seem to hold time stamps."""
    lines = [line.strip() for line in lines if line.strip()]
    numbered = [line for line in lines if re.search(r"\d", line)]
    clocks = [clock for line in numbered for clock in _CLOCK.finditer(line)]
    suspects = [clock.string for clock in clocks if _NEVER_SAID.match(clock[0])]
    regular = [clock.string for clock in clocks if _is_at_edge(clock)]
    regular += [line for line in numbered if any(notation.search(line[:_REACH]) for notation in _OTHER_NOTATIONS)]
    if LINES_A_STAMP * len(regular) >= len(lines):
        suspects = max(suspects, regular, key=len)
    # A transcript that has lost its line breaks opens with a stamp in its first minute.
    if len(clocks) > 2 and clocks[0][0].startswith("0:") and clocks[0].start() == 0:
        suspects = [clock.string for clock in clocks]
    if len(suspects) > 1:
        raise InputError(
            f"{place} has time stamps in a layout that vidgram does not know, as in {suspects[0][:80]!r}. "
            f"They would be read as words. {REMEDY}"
        )


def _is_at_edge(clock: re.Match[str]) -> bool:
    """Whether a time opens or ends its line, or follows only a label."""
    before = clock.string[max(0, clock.start() - 60) : clock.start()]
    after = clock.string[clock.end() : clock.end() + 20]
    if _BEFORE_A_SPOKEN_TIME.search(before):
        return False
    ends_line = re.fullmatch(r"(?: ?[AP]M)?[\])>*:]*", after)
    is_labelled = clock.start() < 60 and not any(word.islower() for word in before.split()[-1:])
    return bool(ends_line) or is_labelled
