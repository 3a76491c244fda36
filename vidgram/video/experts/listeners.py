"""The audio and speech experts."""

from pathlib import Path
from typing import Any

import torch
import transformers
from torch import Tensor

from vidgram.base.errors import InputError
from vidgram.media.sound import RATE
from vidgram.video.encoders import SoundEncoder
from vidgram.video.experts.word_vectors import WordVectors
from vidgram.video.pretrained import load_pretrained
from vidgram.video.settings import EncoderSettings

_SILENCE = 1e-4
"""An amplitude of three steps of 16-bit sound."""


class _Listener(SoundEncoder):
    def __init__(self, settings: EncoderSettings, architecture: Any, *others: Any) -> None:
        super().__init__(settings)
        self.model, self.extractor, *self.others = load_pretrained(
            settings, architecture, transformers.AutoFeatureExtractor, *others
        )

    def limit_rows_to(self, seconds: float) -> None:
        """The extractor would cut a longer row without a word."""
        if (asked := self.settings.frames / self.settings.fps) > seconds + 1e-6:
            raise InputError(f"{self.settings.weights} hears {seconds:g} s at once, and frames / fps is {asked:g}.")

    def spectrograms(self, sounds: Tensor) -> Tensor:
        inputs = self.extractor(list(sounds.cpu().numpy()), sampling_rate=RATE, return_tensors="pt")
        return inputs[self.model.main_input_name]


class AudioLogits(_Listener):
    """The logits of an Audio Spectrogram Transformer (Gong et al. 2021)."""

    def __init__(self, settings: EncoderSettings) -> None:
        super().__init__(settings, transformers.ASTForAudioClassification)
        self.limit_rows_to(self.extractor.max_length / 100)

    def prepare(self, clips: Tensor) -> Tensor:
        return self.spectrograms(clips)

    def forward(self, clips: Tensor) -> Tensor:
        return self.model(clips).logits


class Speech(_Listener):
    """The mean vector of the words that Whisper hears. Zeros if it hears none."""

    def __init__(self, settings: EncoderSettings) -> None:
        super().__init__(settings, transformers.WhisperForConditionalGeneration, transformers.AutoTokenizer)
        self.limit_rows_to(self.extractor.chunk_length)
        self.words = WordVectors(Path(str(settings.vectors)))

    def forward(self, clips: Tensor) -> Tensor:
        # Whisper makes up words for silence.
        texts = [self.transcribe(sound) if sound.abs().max() > _SILENCE else "" for sound in clips]
        return torch.stack([self.words.mean(text) for text in texts])

    def transcribe(self, sound: Tensor) -> str:
        with torch.autocast(sound.device.type, enabled=False):
            spectrogram = self.spectrograms(sound[None]).to(sound.device)
        (tokenizer,) = self.others
        return tokenizer.decode(self.model.generate(spectrogram)[0], skip_special_tokens=True)
