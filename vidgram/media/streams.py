"""What a media file holds beside its picture: sound, and subtitle tracks."""

import json
from pathlib import Path
from typing import NamedTuple

from vidgram.media.programs import address, output_of, require

_TEXT_CODECS = ("subrip", "srt", "webvtt", "mov_text", "ass", "ssa", "text")
"""Other subtitles, such as a DVD's, are pictures."""


class Streams(NamedTuple):
    has_sound: bool
    subtitles: dict[int, str]
    """The language tag of each track of text, or "", by the stream's index."""


def list_streams(file: Path, timeout: float) -> Streams:
    require("ffmpeg", "ffprobe")
    entries = "stream=index,codec_type,codec_name:stream_tags=language:stream_disposition=forced"
    command = ["ffprobe", "-v", "error", "-show_entries", entries, "-of", "json", address(file)]
    with output_of(command, file, timeout, strict=False) as output:
        listing = output.read()
    streams = json.loads(listing).get("streams", [])
    subtitles = {
        stream["index"]: next(iter(stream.get("tags", {}).values()), "")
        for stream in streams
        # A forced track has only the signs and the foreign lines.
        if stream.get("codec_name") in _TEXT_CODECS and not stream.get("disposition", {}).get("forced")
    }
    return Streams(any(stream.get("codec_type") == "audio" for stream in streams), subtitles)


def read_subtitles(file: Path, index: int, timeout: float) -> bytes:
    """An embedded track as SubRip."""
    command = ["ffmpeg", "-v", "error", "-i", address(file), "-map", f"0:{index}", "-f", "srt", "pipe:"]
    with output_of(command, file, timeout, strict=False) as output:
        return output.read()
