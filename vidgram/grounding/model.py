"""CoMMA for video: projections of a clip's regions and a sentence's words, and the attention between them."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pydantic import PositiveInt
from torch import Tensor, nn

from vidgram.base.errors import InputError
from vidgram.base.settings import Settings, overlay
from vidgram.grounding.attention import Tokens, build_attention
from vidgram.grounding.saved import opened_model
from vidgram.grounding.settings import ModelSettings, Rollout, TextEncoderSettings
from vidgram.grounding.words import FrozenWords, Words, WordTable
from vidgram.neural.hardware import Hardware
from vidgram.video.experts.s3d import S3D
from vidgram.video.settings import KINDS, EncoderSettings

KIND = "clip-grounder"


class Blueprint(Settings):
    """All that builds a model, but for its trained weights."""

    model: ModelSettings
    encoder: EncoderSettings
    grid: tuple[PositiveInt, PositiveInt, PositiveInt, PositiveInt]
    """Time, height, width and channels."""
    text_encoder: TextEncoderSettings
    language: str
    dictionary: tuple[str, ...] = ()
    """The words of a `mil-nce` text encoder."""


class ClipModel(nn.Module):
    def __init__(self, blueprint: Blueprint, hardware: Hardware) -> None:
        super().__init__()
        self.blueprint, self.hardware = blueprint, hardware
        settings, text = blueprint.model, blueprint.text_encoder
        self.last_block = S3D().mixed_5c if blueprint.encoder.layer == "mixed_5b" else None
        self.text: WordTable | FrozenWords
        if text.declared.is_frozen:
            self.text = FrozenWords(str(text.weights), settings.max_words, hardware)
        else:
            sizes = text.embedding_size or 300, text.hidden_size or 2048
            self.text = WordTable(blueprint.dictionary, *sizes, settings.max_words)
            if text.weights:
                self.text.word_embd.requires_grad_(False)
                self.text.fc1.requires_grad_(settings.tune_text)
        self.region_projection = nn.Linear(1024 if self.last_block else blueprint.grid[3], settings.size)
        self.word_projection = nn.Linear(self.text.size, settings.size)
        self.attention = build_attention(settings)
        self.to(hardware.device)

    def regions(self, grids: np.ndarray) -> Tokens:
        """From a store's rows, (clips, width). Regions are in the order time, row, column."""
        features = torch.tensor(grids, device=self.hardware.device).reshape(-1, *self.blueprint.grid)
        if self.last_block:
            features = self.last_block(features.movedim(-1, 1)).movedim(1, -1)
        features = features.flatten(1, 3)
        if self.blueprint.model.normalise:
            # By the clip, since a convolutional network's features are longer on objects than on the background.
            features = features / features.norm(dim=2, keepdim=True).mean(1, keepdim=True).clamp(min=1e-12)
        return Tokens.along(0, self.region_projection(features))

    def words(self, sentences: Sequence[Words]) -> Tokens:
        features, mask = self.text(sentences)
        if self.blueprint.model.normalise:
            features = nn.functional.normalize(features, dim=2)
        return Tokens.along(1, self.word_projection(features), mask)

    def forward(self, grids: np.ndarray, sentences: Sequence[Words]) -> Tensor:
        """(clips, sentences): the score of each pair."""
        return self.attention(self.regions(grids), self.words(sentences)).scores

    @torch.no_grad()
    def heat(self, grids: np.ndarray, sentences: Sequence[Words], rollout: Rollout) -> Tensor:
        """(clips, sentences, time, height, width), on the CPU. Each pair's map sums to 1."""
        maps = self.attention.rollout(self.regions(grids), self.words(sentences), rollout == "scaled")
        if not maps.isfinite().all():
            raise InputError("This model's attention is not finite, so its training must have diverged.")
        return maps.unflatten(2, self.blueprint.grid[:3]).cpu()


def load_model(folder: Path, hardware: Hardware, changes: Mapping[str, Any] | None = None) -> ClipModel:
    """`changes` are laid over the saved blueprint, such as where an encoder's weights now lie."""
    with opened_model(folder, KIND) as (description, weights):
        model = ClipModel(Blueprint.check(overlay(description, changes or {})), hardware)
        model.load_state_dict(weights)
    return model.eval()


def require_named_code(blueprint: Blueprint, changes: Mapping[str, Any]) -> None:
    """A saved model is data, so it may not choose a module to import."""
    if (kind := blueprint.encoder.kind) not in KINDS and changes.get("encoder", {}).get("kind") != kind:
        raise InputError(f"This model's encoder is the code {kind}. If you trust it, add --set encoder.kind={kind}.")
