"""Measuring a video's duration, and finding damage, without decoding most of it."""

import math
from pathlib import Path

from vidgram.media.programs import DecoderError, DecoderTimeout, address, output_of

_ENTRIES = "packet=pts_time,dts_time,duration_time,flags:stream=nb_read_frames:format=start_time"


def measure_duration(video: Path, timeout: float) -> float:
    """Seconds from the file's start to the end of its last frame. Raises DecoderError for a damaged file.

    The header is not trusted: a truncated file keeps the whole one's, and the sound may outlast the picture.
    """
    try:
        return _scan(video, timeout, skipped="nokey")
    except DecoderTimeout:
        raise
    except DecoderError:
        # Skipping frames can upset a decoder on a sound file, so only a full decoding may condemn it.
        return _scan(video, timeout, skipped="default")


def stated_duration(media: Path, timeout: float) -> float:
    """The seconds that the header of a video or a sound states. It is quick, and serves for estimates alone."""
    command = ["ffprobe", "-v", "error", "-show_entries", "format=duration", "-of", "csv=p=0", address(media)]
    with output_of(command, media, timeout, strict=False) as output:
        stated = output.read().strip()
    try:
        return float(stated)
    except ValueError:
        raise DecoderError("its header states no duration") from None


def _scan(video: Path, timeout: float, skipped: str) -> float:
    """Read every packet of the picture, and decode all frames but the `skipped` ones."""
    # A capital V passes over cover art.
    command = ["ffprobe", "-v", "error", "-select_streams", "V:0", "-skip_frame", skipped, "-count_frames"]
    command += ["-show_entries", _ENTRIES, "-of", "compact", address(video)]
    start, end, decoded = math.inf, -math.inf, 0.0
    with output_of(command, video, timeout, strict=True) as output:
        for line in output:
            section, *pairs = line.decode().strip().split("|")
            fields = dict(pair.split("=", 1) for pair in pairs if "=" in pair and not pair.endswith("=N/A"))
            # AVI and MPEG files say of some frames only when they are decoded.
            time = fields.get("pts_time", fields.get("dts_time"))
            # D marks a packet that an edit list hides.
            if section == "packet" and time and "D" not in fields["flags"]:
                start = min(start, float(time))
                end = max(end, float(time) + float(fields.get("duration_time", 0)))
            decoded += float(fields.get("nb_read_frames", 0))
            # The file's own start, which counts the sound too, comes last. It is not always known.
            start = float(fields.get("start_time", start))
    if not decoded or end <= start:
        raise DecoderError("it holds no video frames with times")
    return round(end - start, 3)
