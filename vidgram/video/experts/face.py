"""The face expert."""

from pathlib import Path

import torch
from facenet_pytorch import MTCNN, InceptionResnetV1
from torch import Tensor

from vidgram.video.encoders import Encoder
from vidgram.video.experts.checkpoints import load_checkpoint
from vidgram.video.experts.pixels import as_bytes
from vidgram.video.settings import EncoderSettings


class Face(Encoder):
    """The mean of FaceNet's unit vectors over the faces that MTCNN finds in a row. Zeros if it finds none."""

    def __init__(self, settings: EncoderSettings) -> None:
        super().__init__(settings)
        self.detector, self.recogniser = MTCNN(keep_all=True), InceptionResnetV1()
        load_checkpoint(self.recogniser, Path(str(settings.weights)))

    def prepare(self, clips: Tensor) -> Tensor:
        return as_bytes(clips)

    def forward(self, clips: Tensor) -> Tensor:
        rows = torch.zeros(len(clips), self.recogniser.last_linear.out_features)
        for number, frames in enumerate(clips):
            if faces := [found for found in map(self.find, frames) if found is not None]:
                rows[number] = self.recogniser(torch.cat(faces).to(clips.device)).float().mean(0)
        return rows

    def find(self, frame: Tensor) -> Tensor | None:
        """(faces, 3, 160, 160), as the recogniser takes them."""
        self.detector.device = frame.device
        # The detector hands its boxes to NumPy, which has no bfloat16.
        with torch.autocast(frame.device.type, enabled=False):
            return self.detector(frame.cpu().numpy())
