"""The softmax over the vocabulary, which is most of a training step's arithmetic."""

from typing import Any

import torch
from torch import Tensor


def emission_scores(hidden: Tensor, output: torch.nn.Linear, words: Tensor, products: torch.dtype) -> Tensor:
    """log p(T -> w) of equation 2, for the words of each sentence only.

    Args:
        hidden: (batch, P, size), the emission network before its `output` layer.
        words: (batch, length) ids.
        products: the type of the three products with the whole vocabulary.

    Returns:
        (batch, length, P)
    """
    return _Emissions.apply(hidden, output.weight, output.bias, words, products)


class _Emissions(torch.autograd.Function):
    """Keeps one (batch x P, vocabulary) buffer, changed in place, and spends three products on it."""

    @staticmethod
    def forward(ctx: Any, hidden: Tensor, weight: Tensor, bias: Tensor, words: Tensor, products: Any) -> Tensor:
        rows, table = hidden.flatten(0, 1).to(products), weight.to(products)
        buffer = torch.addmm(bias.to(products), rows, table.T)
        peak = buffer.amax(1, keepdim=True)
        total = buffer.sub_(peak).exp_().sum(1).to(hidden.dtype)
        normaliser = (total.log() + peak[:, 0]).view(len(hidden), 1, -1)
        chosen = weight[words]
        ctx.save_for_backward(hidden, words, chosen, table, buffer, total)
        return torch.baddbmm(bias[words][:, :, None] - normaliser, chosen, hidden.mT)

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        hidden, words, chosen, table, buffer, total = ctx.saved_tensors
        # The softmax is buffer / total. Its row factors go on the small operands, never on the buffer.
        factor = (-grad.sum(1).flatten() / total)[:, None]
        grad_hidden = ((buffer @ table) * factor).view_as(hidden).baddbmm_(grad.mT, chosen)
        grad_weight = (buffer.T @ (hidden.flatten(0, 1) * factor).to(buffer.dtype)).to(hidden.dtype)
        grad_bias = (factor.T.to(buffer.dtype) @ buffer)[0].to(hidden.dtype)
        grad_weight.index_add_(0, words.flatten(), (grad @ hidden).flatten(0, 1))
        grad_bias.index_add_(0, words.flatten(), grad.sum(2).flatten())
        return grad_hidden, grad_weight, grad_bias, None, None
