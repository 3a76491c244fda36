"""S3D-G as MIL-NCE trained it (Miech et al. 2020). Attribute names are the keys of `s3d_howto100m.pth`."""

from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from vidgram.video.encoders import Encoder, GridEncoder
from vidgram.video.experts.checkpoints import load_checkpoint
from vidgram.video.experts.pixels import centre_square, squash
from vidgram.video.settings import EncoderSettings

_Triple = tuple[int, int, int]


class S3D(nn.Module):
    """Takes (batch, 3, frames, height, width): RGB in [0, 1], with the last three sizes even."""

    def __init__(self) -> None:
        super().__init__()
        self.conv1 = _Unit(24, 64, (2, 4, 4))
        self.conv_2b = _Unit(64, 64)
        self.conv_2c = _Separable(64, 192)
        self.gating = _Gate(192)
        self.mixed_3b = _Block(192, 64, (96, 128), (16, 32), 32)
        self.mixed_3c = _Block(256, 128, (128, 192), (32, 96), 64)
        self.mixed_4b = _Block(480, 192, (96, 208), (16, 48), 64)
        self.mixed_4c = _Block(512, 160, (112, 224), (24, 64), 64)
        self.mixed_4d = _Block(512, 128, (128, 256), (24, 64), 64)
        self.mixed_4e = _Block(512, 112, (144, 288), (32, 64), 64)
        self.mixed_4f = _Block(528, 256, (160, 320), (32, 128), 128)
        self.mixed_5b = _Block(832, 256, (160, 320), (32, 128), 128)
        self.mixed_5c = _Block(832, 384, (192, 384), (48, 128), 128)
        self.fc = nn.Linear(1024, 512)

    def grid(self, video: Tensor) -> Tensor:
        """`mixed_5c` before pooling: (batch, 1024, 2, 7, 7) for 16 frames of 224 x 224."""
        return self.mixed_5c(self.trunk(video))

    def trunk(self, video: Tensor) -> Tensor:
        """`mixed_5b`: the same grid before the last block, with 832 channels."""
        # The even kernel adds a position to each axis, and the first is dropped.
        x = self.conv1(_space_to_depth(video))[:, :, 1:, 1:, 1:]
        x = self.gating(self.conv_2c(self.conv_2b(_pool(x, (1, 3, 3), (1, 2, 2)))))
        x = self.mixed_3c(self.mixed_3b(_pool(x, (1, 3, 3), (1, 2, 2))))
        x = _pool(x, (3, 3, 3), (2, 2, 2))
        for block in (self.mixed_4b, self.mixed_4c, self.mixed_4d, self.mixed_4e, self.mixed_4f):
            x = block(x)
        return self.mixed_5b(_pool(x, (2, 2, 2), (2, 2, 2)))

    def forward(self, video: Tensor) -> Tensor:
        """(batch, 1024): the grid's mean. `fc` takes it to the space of the text tower."""
        return self.grid(video).float().mean((2, 3, 4))


class MilNceVideo(Encoder):
    """h^v of equation 10, or with `layer: embedding` its image under the checkpoint's last layer."""

    def __init__(self, settings: EncoderSettings) -> None:
        super().__init__(settings)
        self.network = S3D()
        load_checkpoint(self.network, Path(str(settings.weights)))

    def prepare(self, clips: Tensor) -> Tensor:
        return centre_square(clips, self.settings.size or 224).transpose(1, 2)

    def forward(self, clips: Tensor) -> Tensor:
        pooled = self.network(clips)
        return self.network.fc(pooled) if self.settings.layer == "embedding" else pooled


class MilNceGrid(MilNceVideo, GridEncoder):
    """CoMMA's regions: the network's last grid, or with `layer: mixed_5b` the one before it."""

    def prepare(self, clips: Tensor) -> Tensor:
        return squash(clips, self.settings.size or 224).transpose(1, 2)

    def forward(self, clips: Tensor) -> Tensor:
        layer = self.network.trunk if self.settings.layer == "mixed_5b" else self.network.grid
        return layer(clips).movedim(1, -1)


def _space_to_depth(video: Tensor) -> Tensor:
    """Each 2 x 2 x 2 cube becomes 24 channels. Colour varies fastest, unlike in `pixel_unshuffle`."""
    cubes = video.unfold(2, 2, 2).unfold(3, 2, 2).unfold(4, 2, 2)
    return cubes.permute(0, 5, 6, 7, 1, 2, 3, 4).flatten(1, 4)


def _pool(x: Tensor, kernel: _Triple, stride: _Triple) -> Tensor:
    """The maximum, with the original's padding: the kernel's excess over the stride, an odd one at the end."""
    excess = [size - step for size, step in zip(kernel, stride, strict=True)]
    x = F.pad(x, [part for total in reversed(excess) for part in (total // 2, total - total // 2)])
    return F.max_pool3d(x, kernel, stride, ceil_mode=True)


def _convolution(inputs: int, outputs: int, kernel: _Triple) -> nn.Conv3d:
    return nn.Conv3d(inputs, outputs, kernel, padding=(kernel[0] // 2, kernel[1] // 2, kernel[2] // 2), bias=False)


class _Unit(nn.Module):
    def __init__(self, inputs: int, outputs: int, kernel: _Triple = (1, 1, 1)) -> None:
        super().__init__()
        self.conv1, self.bn1 = _convolution(inputs, outputs, kernel), nn.BatchNorm3d(outputs)

    def forward(self, x: Tensor) -> Tensor:
        return self.bn1(self.conv1(x)).relu_()


class _Separable(_Unit):
    """A unit over space, and then one over time."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs, (1, 3, 3))
        self.conv2, self.bn2 = _convolution(outputs, outputs, (3, 1, 1)), nn.BatchNorm3d(outputs)

    def forward(self, x: Tensor) -> Tensor:
        return self.bn2(self.conv2(super().forward(x))).relu_()


class _Gate(nn.Module):
    """Scales each channel by a function of the whole clip, so clips cannot be run as one long video."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.fc = nn.Linear(channels, channels)

    def forward(self, x: Tensor) -> Tensor:
        return x * self.fc(x.mean((2, 3, 4))).sigmoid()[:, :, None, None, None]


class _Block(nn.Module):
    """Four gated branches side by side. The middle two narrow the channels first."""

    def __init__(self, inputs: int, b0: int, b1: tuple[int, int], b2: tuple[int, int], b3: int) -> None:
        super().__init__()
        self.conv_b0 = _Unit(inputs, b0)
        self.conv_b1_a, self.conv_b1_b = _Unit(inputs, b1[0]), _Separable(*b1)
        self.conv_b2_a, self.conv_b2_b = _Unit(inputs, b2[0]), _Separable(*b2)
        self.conv_b3_b = _Unit(inputs, b3)
        self.gating_b0, self.gating_b1, self.gating_b2, self.gating_b3 = map(_Gate, (b0, b1[1], b2[1], b3))

    def forward(self, x: Tensor) -> Tensor:
        branches = [
            self.gating_b0(self.conv_b0(x)),
            self.gating_b1(self.conv_b1_b(self.conv_b1_a(x))),
            self.gating_b2(self.conv_b2_b(self.conv_b2_a(x))),
            # Nothing here is negative, so padding with zeros changes no maximum.
            self.gating_b3(self.conv_b3_b(_pool(x, (3, 3, 3), (1, 1, 1)))),
        ]
        return torch.cat(branches, 1)
