"""Speech without subtitles, written down by Whisper. Transcripts are kept by content, so none is made twice."""

import logging
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from filelock import FileLock

from vidgram.base.digests import digest_of, file_digest, is_older, model_digest
from vidgram.base.errors import InputError
from vidgram.base.files import read_record, write_record
from vidgram.media.sound import RATE, read_sound
from vidgram.neural.hardware import choose
from vidgram.neural.hub import load_network, load_preprocessor

KIND, VERSION = "transcript", 1
_WINDOW = 30 * RATE
_SILENCE = 1e-4
_LANGUAGE_WINDOWS = 3

log = logging.getLogger(__name__)


class Transcriber:
    """`name` is a Whisper model of Hugging Face, or its folder. It is loaded when a transcript is lacking."""

    def __init__(self, name: str, language: str, folder: Path) -> None:
        self.name, self._language, self._folder = name, language, folder

    def segments(self, file: Path, timeout: float) -> list[dict[str, Any]] | None:
        """The `start`, `end` and `text` of what is said, or None if it is said in another language."""
        former = self._kept_by_date(file)
        if former and not self._model_digest:
            return read_record(former, KIND, VERSION)["segments"]
        if not self._model_digest:
            _ = self._parts  # Only a model that has been fetched has a revision.
            del self._model_digest
        identity = digest_of([self._model_digest or self.name, self._language, file_digest(file)])
        kept = self._folder / f"{identity}.json"
        self._folder.mkdir(parents=True, exist_ok=True)
        # Two corpora may share a video.
        with FileLock(self._folder / f".{identity}.lock"):
            if former and former.exists():
                former.replace(kept)
            if not kept.exists():
                log.info("Transcribing %s with %s", file, self.name)
                segments = self._transcribe(read_sound(file, timeout))
                write_record(kept, KIND, VERSION, {"file": file.name, "model": self.name, "segments": segments})
        return read_record(kept, KIND, VERSION)["segments"]

    def _kept_by_date(self, file: Path) -> Path | None:
        """The transcript under the name that the first release gave it, unless the model has changed since."""
        status = file.stat()
        identity = digest_of([self.name, self._language, file.name, status.st_size, status.st_mtime_ns])
        former = self._folder / f"{identity}.json"
        return former if former.exists() and is_older(self.name, former.stat().st_mtime) else None

    @cached_property
    def _model_digest(self) -> str | None:
        return model_digest(self.name)

    @cached_property
    def _parts(self) -> tuple[Any, Any]:
        # Generating warns at length of settings that are Whisper's own.
        transformers.logging.set_verbosity_error()
        model = load_network(self.name, transformers.WhisperForConditionalGeneration, "a Whisper model")
        processor = load_preprocessor(self.name, transformers.WhisperProcessor, "a Whisper model")
        return model.to(choose().device).eval(), processor

    @torch.inference_mode()
    def _transcribe(self, sound: np.ndarray) -> list[dict[str, Any]] | None:
        starts = [at for at in range(0, len(sound), _WINDOW) if _is_audible(sound[at : at + _WINDOW])]
        if not starts:
            return []
        model, processor = self._parts
        options: dict[str, Any] = {}
        if languages := getattr(model.generation_config, "lang_to_id", None):
            if (wanted := languages.get(f"<|{self._language}|>")) is None:
                raise InputError(f"{self.name} cannot transcribe the language '{self._language}'.")
            # Told the wrong language, Whisper translates. Several places are heard, since a video may open with music.
            spread = dict.fromkeys(starts[n * len(starts) // _LANGUAGE_WINDOWS] for n in range(_LANGUAGE_WINDOWS))
            heard = (self._inputs(sound[at : at + _WINDOW]).input_features for at in spread)
            if not any(model.detect_language(window).item() == wanted for window in heard):
                return None
            options = {"language": self._language, "task": "transcribe"}
        elif self._language != "en":
            raise InputError(f"{self.name} transcribes only English.")
        output = model.generate(
            **self._inputs(sound),
            **options,
            return_timestamps=True,
            return_segments=True,
            # Whisper's own thresholds for passing over a window without speech.
            temperature=0.0,
            no_speech_threshold=0.6,
            logprob_threshold=-1.0,
        )
        seconds = len(sound) / RATE
        return [
            {
                "start": round(float(segment["start"]), 2),
                "end": round(min(float(segment["end"]), seconds), 2),
                "text": processor.decode(segment["tokens"], skip_special_tokens=True),
            }
            for segment in output["segments"][0]
            # Whisper makes up words for silence.
            if _is_audible(sound[int(segment["start"] * RATE) : int(segment["end"] * RATE) + 1])
        ]

    def _inputs(self, sound: np.ndarray) -> Any:
        model, processor = self._parts
        padding = "longest" if len(sound) > _WINDOW else "max_length"
        inputs = processor.feature_extractor(
            sound,
            sampling_rate=RATE,
            truncation=False,
            padding=padding,
            return_attention_mask=True,
            return_tensors="pt",
        )
        return inputs.to(model.device)


def _is_audible(sound: np.ndarray) -> bool:
    return bool(np.abs(sound).max(initial=0) > _SILENCE)
