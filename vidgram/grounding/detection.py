"""A Hugging Face object detector of DETR's kind."""

from typing import Any, NamedTuple

import torch
import transformers
from torch import Tensor

from vidgram.neural.hardware import Hardware
from vidgram.neural.hub import load_network, load_preprocessor


class Queries(NamedTuple):
    """What the detector makes of one picture."""

    chances: Tensor
    """(queries, classes)"""
    boxes: Tensor
    """(queries, 4): left, top, right and bottom, in shares of the width and height."""
    states: Tensor
    """(queries, width): the decoder's last."""


class Detector:
    def __init__(self, weights: str, hardware: Hardware, size: int | None = None) -> None:
        """`size` is that of a picture's shorter side as the detector sees it. By default its own."""
        self.device = hardware.device
        self.model = load_network(weights, transformers.AutoModelForObjectDetection, "a detector")
        self.model.eval().to(self.device)
        options = {"size": {"shortest_edge": size, "longest_edge": 2 * size}} if size else {}
        self.processor = load_preprocessor(weights, transformers.AutoImageProcessor, "a detector", **options)
        self.labels: dict[int, str] = self.model.config.id2label

    @torch.no_grad()
    def __call__(self, picture: Any) -> Queries:
        output = self.model(**self.processor(picture, return_tensors="pt").to(self.device))
        logits, (middles, sides) = output.logits[0], output.pred_boxes[0].split(2, 1)
        # DETR has a last class for no object. Its successors have a sigmoid for each class instead.
        chances = logits.softmax(1)[:, :-1] if logits.shape[1] > self.model.config.num_labels else logits.sigmoid()
        boxes = torch.cat([middles - sides / 2, middles + sides / 2], 1).clamp(0, 1)
        return Queries(chances, boxes, output.last_hidden_state[0, -len(boxes) :])
