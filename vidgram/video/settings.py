"""Settings of video decoding and of the encoders."""

import re
from typing import Any, Literal, NamedTuple, Self

from pydantic import Field, JsonValue, PositiveFloat, PositiveInt, model_validator

from vidgram.base.settings import Settings


class Kind(NamedTuple):
    """What a config can tell of a built-in encoder, without importing it."""

    code: str
    needs: tuple[str, ...] = ("weights",)
    """The keys that must be set."""
    options: tuple[str, ...] = ()
    """The further keys that it reads."""
    files: tuple[str, ...] = ()
    environment: str = "core"
    listens: bool = False
    layers: tuple[str, ...] = ()
    is_grid: bool = False
    uses_gpu: bool = True


_WEIGHTS, _VECTORS = ("weights",), ("vectors",)
_S3D: dict[str, Any] = {"options": ("size", "layer"), "files": _WEIGHTS}
KINDS = {
    "xclip": Kind("vidgram.video.pretrained:XClip"),
    "image-logits": Kind("vidgram.video.pretrained:ImageLogits"),
    "image-pooled": Kind("vidgram.video.pretrained:ImagePooled"),
    "video-logits": Kind("vidgram.video.pretrained:VideoLogits"),
    "image-grid": Kind("vidgram.video.pretrained:ImageGrid", options=("size",), is_grid=True),
    "s3d": Kind("vidgram.video.experts.s3d:MilNceVideo", **_S3D, layers=("mixed_5c", "embedding")),
    "s3d-grid": Kind("vidgram.video.experts.s3d:MilNceGrid", **_S3D, layers=("mixed_5c", "mixed_5b"), is_grid=True),
    "timm": Kind("vidgram.video.experts.classifiers:Timm", environment="video"),
    "places365": Kind(
        "vidgram.video.experts.classifiers:Places365", options=("size",), files=_WEIGHTS, environment="video"
    ),
    "r2plus1d": Kind(
        "vidgram.video.experts.classifiers:R2Plus1D", options=("size",), files=_WEIGHTS, environment="video"
    ),
    "ocr": Kind("vidgram.video.experts.ocr:Ocr", needs=_VECTORS, files=_VECTORS, environment="video", uses_gpu=False),
    "face": Kind("vidgram.video.experts.face:Face", files=_WEIGHTS, environment="video"),
    "audio-logits": Kind("vidgram.video.experts.listeners:AudioLogits", listens=True),
    "speech": Kind("vidgram.video.experts.listeners:Speech", needs=_WEIGHTS + _VECTORS, files=_VECTORS, listens=True),
    "toy-colour": Kind("vidgram.video.toy:Colour", needs=()),
    "toy-shape": Kind("vidgram.video.toy:Shape", needs=()),
    "toy-motion": Kind("vidgram.video.toy:Motion", needs=()),
    "toy-scene": Kind("vidgram.video.toy:Scene", needs=()),
    "toy-grid": Kind("vidgram.video.toy:Grid", needs=(), is_grid=True),
}


def _optional() -> Any:
    """Left out of a dump while unset, so that a store's record holds only the keys that shaped it."""
    return Field(None, exclude_if=lambda value: value is None)


class EncoderSettings(Settings):
    kind: str
    """A built-in kind, or `module:Class` for an encoder of your own."""
    weights: str | None = None
    """A Hugging Face model's name or folder, or for some kinds a checkpoint file."""
    vectors: str | None = _optional()
    """`ocr` and `speech`: a text file of word vectors."""
    fps: PositiveFloat = 1.0
    """Frames decoded a second. Encoders with the same value share one decoding."""
    frames: PositiveInt = 1
    """Frames a row. A row covers `frames / fps` seconds."""
    sample: PositiveInt | None = _optional()
    """How many of a row's frames the encoder sees, evenly spread. By default all."""
    rows_per_video: PositiveInt | None = None
    """For short clips: cut each video into this many rows, whatever its length. 1 is one pass a clip."""
    size: PositiveInt | None = _optional()
    """The side of the network's input in pixels: by default 112 for `r2plus1d`, and otherwise 224."""
    layer: Literal["mixed_5b", "mixed_5c", "embedding"] | None = _optional()
    """`s3d`: the pooled `mixed_5c` (1024, the default), or the embedding that it shares with text (512).

    `s3d-grid`: `mixed_5c` (the default), or `mixed_5b`, which leaves the last block to be trained.
    """
    options: dict[str, JsonValue] = Field(default_factory=dict)
    """For an encoder of your own: further keyword arguments of its constructor."""
    label: str = ""
    """The name that tables print. By default the weights' name, or else the kind."""

    @property
    def frames_seen(self) -> int:
        return self.sample or self.frames

    @property
    def environment(self) -> str:
        """`core` or `video`: the smallest of the workflow's environments that runs it. `video` runs every kind."""
        return KINDS[self.kind].environment if self.kind in KINDS else "core"

    @property
    def uses_gpu(self) -> bool:
        return self.kind not in KINDS or KINDS[self.kind].uses_gpu

    @property
    def files(self) -> tuple[str, ...]:
        """The keys whose values are always local files, and never a hub's names."""
        return KINDS[self.kind].files if self.kind in KINDS else ()

    @model_validator(mode="before")
    @classmethod
    def _fill_label(cls, entry: Any) -> Any:
        if not isinstance(entry, dict):
            return entry
        label = str(entry.get("label") or entry.get("weights") or entry.get("kind"))
        if str(entry.get("kind")).startswith("toy-") and "not pretrained" not in label:
            label += " (not pretrained)"
        return {**entry, "label": label}

    @model_validator(mode="after")
    def _check_kind(self) -> Self:
        if self.kind not in KINDS and not re.fullmatch(r"\w+(\.\w+)*:\w+", self.kind):
            raise ValueError(f"kind {self.kind!r} is neither module:Class nor one of {', '.join(KINDS)}")
        if self.frames_seen > self.frames:
            raise ValueError(f"sample is {self.sample}, and a row has only {self.frames} frames")
        if kind := KINDS.get(self.kind):
            for key in ("weights", "vectors", "size", "layer", "options"):
                if key in kind.needs and not getattr(self, key):
                    raise ValueError(f"kind {self.kind} needs {key}")
                if key not in kind.needs + kind.options and getattr(self, key):
                    raise ValueError(f"kind {self.kind} takes no {key}")
            if self.layer and self.layer not in kind.layers:
                raise ValueError(f"the layers of kind {self.kind} are {' and '.join(kind.layers)}")
            if kind.listens and (self.rows_per_video or self.sample):
                raise ValueError(f"kind {self.kind} hears rows of frames / fps seconds: no rows_per_video or sample")
        if self.kind in ("toy-motion", "toy-scene") and self.frames_seen < 2:
            raise ValueError(f"kind {self.kind} needs 2 or more frames to see motion")
        if self.kind in ("s3d", "s3d-grid") and (self.frames_seen % 2 or (self.size or 0) % 2):
            raise ValueError(f"kind {self.kind} needs an even size, and an even number of frames or an even sample")
        return self
