"""How videos are decoded."""

from pydantic import PositiveFloat, PositiveInt

from vidgram.base.settings import Settings

SUFFIXES = (".mp4", ".mkv", ".webm")


class DecodingSettings(Settings):
    short_side: PositiveInt = 360
    """Larger frames are shrunk to this many pixels on their shorter side before any encoder sees them."""
    timeout: PositiveFloat = 120.0
    """Seconds without output after which a decoder counts as hung."""
    decoders: PositiveInt = 2
    """Videos read at once."""
    batch_frames: PositiveInt = 32
    """Frames in one pass of an encoder, rounded down to whole rows, and at least one row."""
