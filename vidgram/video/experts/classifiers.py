"""The object, scene and action classifiers that timm and torchvision build. Each gives its logits."""

import re
from pathlib import Path
from typing import Any

import timm
import torch
from torch import Tensor, nn
from torchvision.models import densenet161
from torchvision.models.video import resnet
from torchvision.transforms.functional import to_pil_image

from vidgram.base.errors import InputError
from vidgram.neural.weights import read_state_dict
from vidgram.video.encoders import Encoder
from vidgram.video.experts.checkpoints import fill, load_checkpoint
from vidgram.video.experts.pixels import as_bytes, centre_square, standardise
from vidgram.video.settings import EncoderSettings

_CROP = 7 / 8


class _FrameClassifier(Encoder):
    network: nn.Module

    def forward(self, clips: Tensor) -> Tensor:
        return self.network(clips.flatten(0, 1)).float().unflatten(0, clips.shape[:2]).mean(1)


class Timm(_FrameClassifier):
    """A timm model, such as ResNeXt or SENet, behind the transform that its config names."""

    def __init__(self, settings: EncoderSettings) -> None:
        super().__init__(settings)
        weights = str(settings.weights)
        origin = "local-dir" if Path(weights).is_dir() else "hf-hub"
        try:
            self.network = timm.create_model(f"{origin}:{weights}", pretrained=True)
        except (OSError, ValueError, KeyError, RuntimeError) as error:
            raise InputError(f"{weights} cannot be loaded as timm: {str(error).splitlines()[0]}") from error
        self.transform = timm.data.create_transform(**timm.data.resolve_model_data_config(self.network))

    def prepare(self, clips: Tensor) -> Tensor:
        frames = [self.transform(to_pil_image(frame)) for frame in as_bytes(clips).flatten(0, 1).numpy()]
        return torch.stack(frames).unflatten(0, clips.shape[:2])


class Places365(_FrameClassifier):
    """DenseNet-161 from `densenet161_places365.pth.tar` (Zhou et al. 2017)."""

    def __init__(self, settings: EncoderSettings) -> None:
        super().__init__(settings)
        path = Path(str(settings.weights))
        saved: Any = read_state_dict(path, "", ["state_dict"])[0]
        # It was saved from DataParallel, when torchvision still wrote `norm.1` for `norm1`.
        state = {re.sub(r"^module\.|\.(?=[12]\.)", "", name): weight for name, weight in saved.items()}
        self.network = densenet161(num_classes=365)
        fill(self.network, state, path)

    def prepare(self, clips: Tensor) -> Tensor:
        frames = centre_square(clips, self.settings.size or 224, _CROP)
        return standardise(frames, (0.485, 0.456, 0.406), (0.229, 0.224, 0.225))


class R2Plus1D(Encoder):
    """R(2+1)D-34 from a checkpoint of moabitcoin/ig65m-pytorch (Ghadiyaram et al. 2019)."""

    def __init__(self, settings: EncoderSettings) -> None:
        super().__init__(settings)
        path = Path(str(settings.weights))
        self.network = r2plus1d_34(classes=len(read_state_dict(path, "fc.", ["bias"])[0]))
        load_checkpoint(self.network, path)

    def prepare(self, clips: Tensor) -> Tensor:
        frames = centre_square(clips, self.settings.size or 112, _CROP)
        return standardise(frames, (0.43216, 0.394666, 0.37645), (0.22803, 0.22145, 0.216989)).transpose(1, 2)

    def forward(self, clips: Tensor) -> Tensor:
        return self.network(clips)


def r2plus1d_34(classes: int) -> nn.Module:
    """torchvision's network, changed in the two ways in which the weights' Caffe2 original differs."""
    convolutions = [resnet.Conv2Plus1D] * 4
    network = resnet.VideoResNet(resnet.BasicBlock, convolutions, [3, 4, 6, 3], resnet.R2Plus1dStem, classes)
    for stage, channels in ((network.layer2, 128), (network.layer3, 256), (network.layer4, 512)):
        stage[0].conv2[0] = resnet.Conv2Plus1D(channels, channels, midplanes=channels * 9 // 4)
    for module in network.modules():
        if isinstance(module, nn.BatchNorm3d):
            module.eps = 1e-3
    return network
