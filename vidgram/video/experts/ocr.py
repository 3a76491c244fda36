"""The expert that reads the text in the picture."""

from pathlib import Path

import torch
from rapidocr import RapidOCR
from torch import Tensor

from vidgram.video.encoders import Encoder
from vidgram.video.experts.pixels import as_bytes
from vidgram.video.experts.word_vectors import WordVectors
from vidgram.video.settings import EncoderSettings


class Ocr(Encoder):
    """The mean vector of the words that RapidOCR reads in a row's frames. Zeros if it reads none."""

    def __init__(self, settings: EncoderSettings) -> None:
        super().__init__(settings)
        self.words = WordVectors(Path(str(settings.vectors)))
        # Left alone, ONNX Runtime takes every core of the machine.
        threads = {"EngineConfig.onnxruntime.intra_op_num_threads": torch.get_num_threads()}
        self.reader = RapidOCR(params={"Global.log_level": "error", **threads})

    def prepare(self, clips: Tensor) -> Tensor:
        # The reader takes BGR.
        return as_bytes(clips).flip(-1)

    def forward(self, clips: Tensor) -> Tensor:
        return torch.stack([self.words.mean(" ".join(map(self.read, row))) for row in clips])

    def read(self, frame: Tensor) -> str:
        return " ".join(getattr(self.reader(frame.cpu().numpy()), "txts", None) or ())
