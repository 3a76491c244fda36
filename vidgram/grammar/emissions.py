"""The softmax over the vocabulary, which is most of a training step's arithmetic."""

from typing import Any

import torch
from torch import Tensor

_BLOCK_WORDS = 1024
"""On a CPU. At the paper's size a block of logits is then 4 or 8 MB, and stays in the cache."""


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
    """Goes through the vocabulary in blocks, and keeps their exponentials: to redo them costs a fourth product."""

    @staticmethod
    def forward(ctx: Any, hidden: Tensor, weight: Tensor, bias: Tensor, words: Tensor, products: Any) -> Tensor:
        rows = hidden.flatten(0, 1).to(products)
        size = len(weight) if hidden.is_cuda else _BLOCK_WORDS
        tables, blocks, peaks, sums = weight.to(products).split(size), [], [], []
        for table, offsets in zip(tables, bias.to(products).split(size), strict=True):
            # The same logits either way. Each type's library is faster in one memory order.
            if products == torch.bfloat16:
                block = torch.addmm(offsets, rows, table.T)
            else:
                block = torch.addmm(offsets[:, None], table, rows.T).T
            peaks.append(block.amax(1))
            sums.append(block.sub_(peaks[-1][:, None]).exp_().sum(1))
            if any(ctx.needs_input_grad):
                blocks.append(block)
        peak = torch.stack(peaks).to(hidden.dtype)
        normaliser = (peak + torch.stack(sums).to(hidden.dtype).log()).logsumexp(0)
        chosen = weight[words]
        ctx.save_for_backward(hidden, words, chosen, rows, (peak - normaliser).exp(), *tables, *blocks)
        return torch.baddbmm(bias[words][:, :, None] - normaliser.view(len(hidden), 1, -1), chosen, hidden.mT)

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        # A block times its row of `shares` is that part of the softmax.
        hidden, words, chosen, rows, shares, *kept = ctx.saved_tensors
        tables, blocks = kept[: len(shares)], kept[len(shares) :]
        factors = (shares * -grad.sum(1).flatten()).to(rows.dtype)
        grad_hidden = (grad.mT @ chosen).flatten(0, 1)
        for_weight, for_bias = [], []
        for table, block, factor in zip(tables, blocks, factors, strict=True):
            grad_logits = block * factor[:, None]
            grad_hidden += grad_logits @ table
            for_weight.append(grad_logits.T @ rows)
            for_bias.append(grad_logits.sum(0))
        grad_weight, grad_bias = (torch.cat(parts).to(hidden.dtype) for parts in (for_weight, for_bias))
        grad_weight.index_add_(0, words.flatten(), (grad @ hidden).flatten(0, 1))
        grad_bias.index_add_(0, words.flatten(), grad.sum(2).flatten())
        return grad_hidden.view_as(hidden), grad_weight, grad_bias, None, None
