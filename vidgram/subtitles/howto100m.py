"""HowTo100M's `raw_caption.json`: `{video: {"start": [...], "end": [...], "text": [...]}}`, as a stream."""

import codecs
import re
from collections.abc import Iterator
from itertools import accumulate, chain, islice
from pathlib import PurePosixPath
from typing import IO, Any

import ijson

from vidgram.base.errors import InputError
from vidgram.media.archives import Packed
from vidgram.subtitles.cues import MAX_BYTES, Entry

COLUMNS = ("start", "end", "text")

_RAW = "raw_caption.json"
_STOP_WORDS = frozenset(["the", "a", "and", "to", "of", "in", "is", "it", "i", "you", "we", "this", "that"])
_SAMPLE_VIDEOS, _MIN_SAMPLE_WORDS, _MIN_STOP_SHARE = 100, 50, 0.02
_NAN = re.compile(rb"([\[,]\s*)NaN(?=\s*[,\]])")
_LONGEST_LIST, _MAX_DEPTH = 100_000, 1000
"""Bytes without a quote, and levels."""
_STEPS = {ord("["): 1, ord("{"): 1, ord("]"): -1, ord("}"): -1}
_NOT_BRACKETS = bytes(set(range(256)) - set(_STEPS))


class StrictJson:
    """A stream without the byte-order mark and the NaN list items that Python writes and ijson refuses."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream, self._rest = stream, b""

    def read(self, size: int) -> bytes:
        if not size:
            return b""
        chunk = bytearray(self._rest)
        # Stop at a quote, so that no NaN is parted from the commas around it.
        while more := self._stream.read(size):
            chunk += more
            if b'"' in more or len(chunk) > _LONGEST_LIST:
                break
        stop = chunk.rfind(b'"') + 1 if b'"' in more else len(chunk)
        data, self._rest = bytes(chunk[:stop]), bytes(chunk[stop:])
        data = data.removeprefix(codecs.BOM_UTF8)
        return _NAN.sub(rb"\1null", data) if b"NaN" in data else data


class _Bounded(StrictJson):
    """Refuses a record that is too large or too deep, before ijson holds it."""

    _size = _depth = 0

    def read(self, size: int) -> bytes:
        data = super().read(size)
        depths = list(accumulate(map(_STEPS.__getitem__, data.translate(None, _NOT_BRACKETS)), initial=self._depth))
        self._size, self._depth = self._size + len(data), depths[-1]
        if self._size > MAX_BYTES or max(depths) > _MAX_DEPTH:
            raise ijson.JSONError(f"one video takes over {MAX_BYTES // 10**6} MB, or is nested too deeply.")
        return data

    def videos(self) -> Iterator[tuple[str, Any]]:
        for video in ijson.kvitems(self, "", use_float=True):
            # Speech has stray brackets too, which must not add up.
            self._size = self._depth = 0
            yield video


def without_variants(members: list[Packed]) -> list[Packed]:
    """A zip's members, but for the JSON files beside a `raw_caption.json`, which are cleaned versions of it."""
    paths = [PurePosixPath(member.name) for member in members]
    homes = {path.parent for path in paths if path.name == _RAW}
    return [
        member
        for member, path in zip(members, paths, strict=True)
        if path.name == _RAW or path.suffix != ".json" or path.parent not in homes
    ]


def read_videos(stream: IO[bytes], place: str, language: str) -> Iterator[tuple[str, Any]]:
    """Each video's id and record, in the file's order. Memory holds a hundred videos at most."""
    try:
        videos = _Bounded(stream).videos()
        sample = list(islice(videos, _SAMPLE_VIDEOS))
        if language == "en" and _lacks_stop_words([record for _, record in sample]):
            raise InputError(
                f"{place} has almost no English stop words, like HowTo100M's caption.json. A grammar cannot "
                'be learnt from text without "the", "of" and "to". Use raw_caption.json, which has them.'
            )
        yield from chain(sample, videos)
    except (ijson.JSONError, UnicodeDecodeError) as error:
        raise InputError(f"{place} is damaged or cut short: {str(error).splitlines()[0]}") from error


def entries(record: Any) -> list[Entry] | None:
    """A video's cues, or None unless its record has three lists of one length."""
    if not isinstance(record, dict) or not all(isinstance(record.get(name), list) for name in COLUMNS):
        return None
    starts, ends, texts = (record[name] for name in COLUMNS)
    if not len(starts) == len(ends) == len(texts):
        return None
    return [(f"cue {at + 1}", starts[at], ends[at], text) for at, text in enumerate(texts)]


def _lacks_stop_words(records: list[Any]) -> bool:
    texts = (text for record in records for *_, text in entries(record) or [] if isinstance(text, str))
    words = " ".join(texts).lower().split()
    stop_words = sum(word in _STOP_WORDS for word in words)
    return len(words) >= _MIN_SAMPLE_WORDS and stop_words < _MIN_STOP_SHARE * len(words)
