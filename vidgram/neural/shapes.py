"""Building a network whose weights will be loaded."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch.overrides import TorchFunctionMode


@contextmanager
def shapes_only() -> Iterator[None]:
    """Tensors that are made in this context take no memory and have no values."""
    with torch.device("meta"), _NoDraws():
        yield


class _NoDraws(TorchFunctionMode):
    """A normal draw on the meta device imports torch's compiler, which takes longer than most parsing."""

    def __torch_function__(self, function: Callable, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if function is torch.nn.init.normal_:
            return kwargs["tensor"]
        return (torch.empty if function is torch.randn else function)(*args, **(kwargs or {}))
