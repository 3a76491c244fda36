"""Torch's fused Adam without its class, which imports torch's compiler and so doubles the start of every run."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.optim.adam import adam


def falling(done: float, decay: float) -> float:
    """The share of the learning rate once this share of the steps is done. It falls to 0 over the last `decay`."""
    return min(1.0, (1 - done) / decay)


class Adam:
    """It takes the steps of `torch.optim.Adam(fused=True)`, and keeps the same state."""

    def __init__(self, parameters: Sequence[Tensor], rate: float, betas: tuple[float, float]) -> None:
        self.parameters, self.betas = parameters, betas
        self.rate = parameters[0].new_full((), rate, dtype=torch.float32 if parameters[0].is_cuda else torch.float64)
        """Change it with `fill_`, which a replayed CUDA graph sees too. Its type is what the device's kernel reads."""
        self.state: dict[int, dict[str, Tensor]] = {}
        """By position, for the parameters that have had a gradient."""
        self._zeros: dict[int, Tensor] = {}
        """A sparse gradient is written into these for the kernel, and wiped off after. New ones would take longer."""

    @property
    def steps(self) -> int:
        return max((int(state["step"]) for state in self.state.values()), default=0)

    def zero_grad(self) -> None:
        for parameter in self.parameters:
            parameter.grad = None

    @torch.no_grad()
    def step(self, divisor: Tensor) -> None:
        """The kernel divides each gradient as it reads it, which spares clipping a pass of its own."""
        gradients = {at: weights.grad for at, weights in enumerate(self.parameters) if weights.grad is not None}
        states = [self._state(at) for at in gradients]
        sparse = {at: gradient.coalesce() for at, gradient in gradients.items() if gradient.is_sparse}
        for at, gradient in sparse.items():
            if at not in self._zeros:
                self._zeros[at] = torch.zeros_like(self.parameters[at])
            gradients[at] = self._zeros[at].index_put_(tuple(gradient.indices()), gradient.values())
        adam(
            [self.parameters[at] for at in gradients],
            list(gradients.values()),
            exp_avgs=[state["exp_avg"] for state in states],
            exp_avg_sqs=[state["exp_avg_sq"] for state in states],
            max_exp_avg_sqs=[],
            state_steps=[state["step"] for state in states],
            fused=True,
            grad_scale=divisor,
            lr=self.rate,
            beta1=self.betas[0],
            beta2=self.betas[1],
            eps=1e-8,
            weight_decay=0,
            amsgrad=False,
            maximize=False,
        )
        for at, gradient in sparse.items():
            self._zeros[at][tuple(gradient.indices())] = 0

    def state_dict(self) -> dict[str, Any]:
        return {"state": self.state}

    def load_state_dict(self, saved: Mapping[str, Any]) -> None:
        self.state = {}
        for at, state in saved["state"].items():
            for name, tensor in self._state(at).items():
                tensor.copy_(state[name])

    def _state(self, at: int) -> dict[str, Tensor]:
        if at not in self.state:
            weights = self.parameters[at]
            self.state[at] = {
                "step": weights.new_zeros((), dtype=torch.float32),
                "exp_avg": torch.zeros_like(weights),
                "exp_avg_sq": torch.zeros_like(weights),
            }
        return self.state[at]
