"""Encoders with pretrained weights from Hugging Face, each behind its own image processor."""

from collections.abc import Collection
from typing import Any

import torch
import transformers

from vidgram.base.errors import InputError
from vidgram.neural.hub import load_network, load_preprocessor
from vidgram.video.encoders import Encoder, GridEncoder
from vidgram.video.experts.pixels import as_bytes, squash, standardise
from vidgram.video.settings import EncoderSettings


def load_pretrained(
    settings: EncoderSettings, architecture: Any, *preprocessors: Any, unused: Collection[str] = ()
) -> list[Any]:
    """The model that `weights` names, and then each of its preprocessors, given their classes."""
    weights = str(settings.weights)
    model = load_network(weights, architecture, settings.kind, unused=unused)
    return [model, *(load_preprocessor(weights, kind, settings.kind) for kind in preprocessors)]


class _Pretrained(Encoder):
    def __init__(self, settings: EncoderSettings, architecture: Any, unused: Collection[str] = ()) -> None:
        super().__init__(settings)
        self.model, self.processor = load_pretrained(
            settings, architecture, transformers.AutoImageProcessor, unused=unused
        )

    def require_frames(self, frames: int) -> None:
        if frames != (seen := self.settings.frames_seen):
            raise InputError(f"{self.settings.weights} takes {frames} frames a row, and is given {seen}.")

    def prepare(self, clips: torch.Tensor) -> torch.Tensor:
        images = as_bytes(clips).flatten(0, 1).numpy()
        pixels = self.processor(list(images), input_data_format="channels_last", return_tensors="pt")
        return pixels.pixel_values.reshape(*clips.shape[:2], *pixels.pixel_values.shape[-3:])


class XClip(_Pretrained):
    """X-CLIP's video embedding, in the space that it shares with its text tower. Not normalised."""

    def __init__(self, settings: EncoderSettings) -> None:
        super().__init__(settings, transformers.XCLIPModel)
        self.require_frames(self.model.config.vision_config.num_frames)
        del self.model.text_model

    def forward(self, clips: torch.Tensor) -> torch.Tensor:
        return self.model.get_video_features(pixel_values=clips).pooler_output


class ImageLogits(_Pretrained):
    """An image classifier's logits, averaged over the row's frames."""

    def __init__(self, settings: EncoderSettings) -> None:
        super().__init__(settings, transformers.AutoModelForImageClassification)

    def forward(self, clips: torch.Tensor) -> torch.Tensor:
        logits = self.model(pixel_values=clips.flatten(0, 1)).logits
        return logits.float().unflatten(0, clips.shape[:2]).mean(1)


class VideoLogits(_Pretrained):
    """The logits of a video classifier, such as TimeSformer."""

    def __init__(self, settings: EncoderSettings) -> None:
        super().__init__(settings, transformers.AutoModelForVideoClassification)
        self.require_frames(getattr(self.model.config, "num_frames", settings.frames_seen))

    def forward(self, clips: torch.Tensor) -> torch.Tensor:
        return self.model(pixel_values=clips).logits


class ImagePooled(_Pretrained):
    """An image model's pooled output, or CLIP's image embedding, averaged over the row's frames."""

    def __init__(self, settings: EncoderSettings) -> None:
        super().__init__(settings, transformers.AutoModel)

    def forward(self, clips: torch.Tensor) -> torch.Tensor:
        embed = getattr(self.model, "get_image_features", self.model)
        pooled = getattr(embed(pixel_values=clips.flatten(0, 1)), "pooler_output", None)
        if pooled is None:
            raise InputError(f"{self.settings.weights} has no pooled output. If it classifies, use image-logits.")
        return pooled.float().reshape(*clips.shape[:2], -1).mean(1)


class ImageGrid(_Pretrained, GridEncoder):
    """The last feature map of a convolutional network, or a vision transformer's patches, for each frame."""

    def __init__(self, settings: EncoderSettings) -> None:
        super().__init__(settings, transformers.AutoModel, unused=["pooler"])
        self.model = getattr(self.model, "vision_model", self.model)
        self.side = settings.size or 224
        if frames := getattr(self.model.config, "num_frames", None):
            self.require_frames(frames)

    def prepare(self, clips: torch.Tensor) -> torch.Tensor:
        return standardise(squash(clips, self.side), self.processor.image_mean, self.processor.image_std)

    def forward(self, clips: torch.Tensor) -> torch.Tensor:
        try:
            states = self.model(pixel_values=clips.flatten(0, 1)).last_hidden_state
        except ValueError as error:
            raise InputError(f"{self.settings.weights} cannot take a size of {self.side}: {error}") from error
        if states.ndim == 4:
            return states.movedim(1, -1).unflatten(0, clips.shape[:2])
        side = self.side // self.model.config.patch_size
        if states.shape[1] < side**2:
            raise InputError(f"{self.settings.weights} merges its patches, so its grid is unknown.")
        # Class and register tokens come before the patches.
        return states[:, -(side**2) :].reshape(*clips.shape[:2], side, side, -1)
