"""Small fixed encoders for the synthetic example. They are not pretrained, and expect shapes on black."""

import torch
import torch.nn.functional as F

from vidgram.video.encoders import Encoder, GridEncoder
from vidgram.video.settings import EncoderSettings

_SIDE = 64
_WIDTH = 64


class _Toy(Encoder):
    """What `describe` measures, with mean 0 and variance 1 in each row."""

    def prepare(self, clips: torch.Tensor) -> torch.Tensor:
        if clips.shape[-2:] == (_SIDE, _SIDE):
            return clips
        return F.interpolate(clips.flatten(0, 1), _SIDE, mode="area").unflatten(0, clips.shape[:2])

    def forward(self, clips: torch.Tensor) -> torch.Tensor:
        # In float32, so that the example's features do not depend on the hardware's precision.
        with torch.autocast(clips.device.type, enabled=False):
            red, green, blue = clips.unbind(2)
            silhouettes = (torch.maximum(red, green).maximum(blue) > 0.3).float()
            return F.layer_norm(self.describe(clips, silhouettes), [_WIDTH])

    def describe(self, clips: torch.Tensor, silhouettes: torch.Tensor) -> torch.Tensor:
        """(rows, width), given the clips and where they are not black: (rows, frames, height, width)."""
        raise NotImplementedError


def _random(*shape: int) -> torch.nn.Buffer:
    return torch.nn.Buffer(torch.randn(shape, generator=torch.Generator().manual_seed(0)))


class Colour(_Toy):
    """The root of a 4 x 4 x 4 histogram of the shapes' colours in the row's first frame."""

    def describe(self, clips: torch.Tensor, silhouettes: torch.Tensor) -> torch.Tensor:
        red, green, blue = (clips[:, 0, :, ::2, ::2].flatten(2) * 3.99).long().unbind(1)
        inside = silhouettes[:, 0, ::2, ::2].flatten(1)
        return inside.new_zeros(len(clips), _WIDTH).scatter_add(1, 16 * red + 4 * green + blue, inside).sqrt()


class Shape(_Toy):
    """Random filters over the first frame's silhouettes, summed over positions."""

    def __init__(self, settings: EncoderSettings) -> None:
        super().__init__(settings)
        self.filters = _random(_WIDTH, 1, 5, 5)

    def describe(self, clips: torch.Tensor, silhouettes: torch.Tensor) -> torch.Tensor:
        # Filters that sum to zero answer to outlines and not to area.
        filters = self.filters - self.filters.mean((2, 3), keepdim=True)
        responses = F.conv2d(F.avg_pool2d(silhouettes[:, :1], 2), filters)
        energy = responses.square().sum((2, 3)) / filters.square().sum((1, 2, 3))
        return (energy + 1e-3).log()


class Motion(_Toy):
    """Random features of how the silhouettes change from the row's first frame to its last."""

    def __init__(self, settings: EncoderSettings) -> None:
        super().__init__(settings)
        self.waves = _random(5, _WIDTH)

    def describe(self, clips: torch.Tensor, silhouettes: torch.Tensor) -> torch.Tensor:
        change = silhouettes[:, -1] - silhouettes[:, 0]
        appeared, vanished = change.relu(), (-change).relu()
        gained, lost = appeared.sum((1, 2)), vanished.sum((1, 2))
        # The step from the centre of what vanished to the centre of what appeared.
        flow = appeared / (gained + 1e-6)[:, None, None] - vanished / (lost + 1e-6)[:, None, None]
        flow = flow * (torch.minimum(gained, lost) > 4)[:, None, None]
        axis = (torch.arange(_SIDE, device=clips.device) - _SIDE / 2) / 12
        growth, amount = (gained - lost) / (gained + lost + 10), (gained + lost) / 150
        measures = [flow.sum(1) @ axis, flow.sum(2) @ axis, growth, amount, torch.ones_like(amount)]
        return torch.sin(torch.stack(measures, 1) @ self.waves)


class Grid(_Toy, GridEncoder):
    """The root of a 4 x 4 x 4 histogram of the colours in each of a frame's 8 x 8 cells, black left out."""

    def forward(self, clips: torch.Tensor) -> torch.Tensor:
        red, green, blue = (clips * 3.99).long().unbind(2)
        bins = (16 * red + 4 * green + blue).unfold(2, 8, 8).unfold(3, 8, 8).flatten(4)
        return clips.new_zeros(*bins.shape[:4], _WIDTH).scatter_add(4, bins, (bins > 0).to(clips)).sqrt()


class Scene(_Toy):
    """Colour, shape and motion side by side, for a model that takes one encoder."""

    def __init__(self, settings: EncoderSettings) -> None:
        super().__init__(settings)
        self.parts = torch.nn.ModuleList(kind(settings) for kind in (Colour, Shape, Motion))

    def forward(self, clips: torch.Tensor) -> torch.Tensor:
        return torch.cat([part(clips) for part in self.parts], 1)
