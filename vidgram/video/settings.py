"""Settings of video decoding and of the encoders."""

import re
from typing import Any, Self

from pydantic import PositiveFloat, PositiveInt, model_validator

from vidgram.settings import Settings

PRETRAINED_KINDS = {
    "xclip": "vidgram.video.pretrained:XClip",
    "image-logits": "vidgram.video.pretrained:ImageLogits",
    "image-pooled": "vidgram.video.pretrained:ImagePooled",
}
TOY_KINDS = {
    "toy-colour": "vidgram.video.toy:Colour",
    "toy-shape": "vidgram.video.toy:Shape",
    "toy-motion": "vidgram.video.toy:Motion",
    "toy-scene": "vidgram.video.toy:Scene",
}
KINDS = PRETRAINED_KINDS | TOY_KINDS


class EncoderSettings(Settings):
    kind: str
    """A built-in kind, or `module:Class` for an encoder of your own."""
    weights: str | None = None
    """A Hugging Face model's name, or its folder."""
    fps: PositiveFloat = 1.0
    """Frames decoded a second. Encoders with the same value share one decoding."""
    frames: PositiveInt = 1
    """Frames a row. A row covers `frames / fps` seconds."""
    rows_per_video: PositiveInt | None = None
    """For short clips: cut each video into this many rows, whatever its length. 1 is one pass a clip."""
    label: str = ""
    """The name that tables print. By default the weights' name, or else the kind."""

    @model_validator(mode="before")
    @classmethod
    def _fill_label(cls, entry: Any) -> Any:
        if not isinstance(entry, dict):
            return entry
        label = str(entry.get("label") or entry.get("weights") or entry.get("kind"))
        if str(entry.get("kind")) in TOY_KINDS and "not pretrained" not in label:
            label += " (not pretrained)"
        return {**entry, "label": label}

    @model_validator(mode="after")
    def _check_kind(self) -> Self:
        if self.kind not in KINDS and not re.fullmatch(r"\w+(\.\w+)*:\w+", self.kind):
            raise ValueError(f"kind {self.kind!r} is neither module:Class nor one of {', '.join(KINDS)}")
        if self.kind in PRETRAINED_KINDS and not self.weights:
            raise ValueError(f"kind {self.kind} needs weights")
        if self.kind in TOY_KINDS and self.weights:
            raise ValueError(f"kind {self.kind} takes no weights")
        if self.kind in ("toy-motion", "toy-scene") and self.frames < 2:
            raise ValueError(f"kind {self.kind} needs 2 or more frames to see motion")
        return self


class DecodingSettings(Settings):
    short_side: PositiveInt = 360
    """Larger frames are shrunk to this many pixels on their shorter side before any encoder sees them."""
    timeout: PositiveFloat = 120.0
    """Seconds without output after which a decoder counts as hung."""
    decoders: PositiveInt = 2
    """Videos read at once."""
    batch_frames: PositiveInt = 32
    """Frames in one pass of an encoder, rounded down to whole rows, and at least one row."""
