"""The softmax over the vocabulary, which is most of a training step's arithmetic."""

import math
from typing import Any

import torch
from torch import Tensor

_BLOCK_WORDS = 1024
"""On a CPU. At the paper's size a block of logits is then 4 or 8 MB, and stays in the cache."""
_BITS_PER_NAT = 1 / math.log(2)
_LARGEST_SUM = 2.0**60
"""Its square is still a float32, which leaves room for the backward pass."""


def emission_scores(hidden: Tensor, output: torch.nn.Linear, words: Tensor, products: torch.dtype) -> Tensor:
    """log p(T -> w) of equation 2, for the words of each sentence only.

    Args:
        hidden: (batch, P, size), the emission network before its `output` layer.
        words: (batch, length) ids.
        products: the type of the three products with the whole vocabulary.

    Returns:
        (batch, length, P)
    """
    if torch.is_grad_enabled():
        return _Emissions.apply(hidden, output.weight, output.bias, words, products)
    normaliser = _normaliser(hidden, output.weight, output.bias, products)
    return _scores(hidden, output.weight[words], output.bias[words], normaliser)


def _scores(hidden: Tensor, weights: Tensor, biases: Tensor, normaliser: Tensor) -> Tensor:
    return torch.baddbmm(biases[:, :, None] - normaliser.view(len(hidden), 1, -1), weights, hidden.mT)


def _normaliser(hidden: Tensor, weight: Tensor, bias: Tensor, products: torch.dtype) -> Tensor:
    """(batch x P,), for parsing. Rounding decides between trees of equal probability, so another order changes some."""
    rows, parts = hidden.flatten(0, 1).to(products), []
    size = len(weight) if hidden.is_cuda else _BLOCK_WORDS
    for table, offsets in zip(weight.to(products).split(size), bias.to(products).split(size), strict=True):
        if products == torch.bfloat16:
            block = torch.addmm(offsets, rows, table.T)
        else:
            block = torch.addmm(offsets[:, None], table, rows.T).T
        peak = block.amax(1)
        parts.append(peak.to(hidden.dtype) + block.sub_(peak[:, None]).exp_().sum(1).to(hidden.dtype).log())
    return torch.stack(parts).logsumexp(0)


class _Emissions(torch.autograd.Function):
    """The exponential is the only pass over the logits besides their sums. The products do all the rest.

    Two last columns add each word's bias and take off each row's shift. The exponentials are kept: to redo them
    costs a fourth product.
    """

    @staticmethod
    def forward(ctx: Any, hidden: Tensor, weight: Tensor, bias: Tensor, words: Tensor, products: Any) -> Tensor:
        # A GPU's fast products want rows of a multiple of 8 numbers.
        width, more = hidden.shape[2], 8 if products == torch.bfloat16 else 2
        rows = torch.nn.functional.pad(hidden.flatten(0, 1), (0, more), value=1).to(products)
        # In bits, since powers of 2 take half as long as those of e.
        table = rows.new_empty(len(weight), rows.shape[1])
        torch.mul(weight, _BITS_PER_NAT, out=table[:, :width])
        table[:, width:-2].zero_()
        torch.mul(bias, _BITS_PER_NAT, out=table[:, -2])
        table[:, -1].fill_(-1)
        size = len(table) if hidden.is_cuda else _BLOCK_WORDS
        total, blocks = _exponentials(rows, table, size)
        if size < len(table) and total.max() > _LARGEST_SUM:
            total, blocks = _exponentials(rows, table, len(table))
        normaliser = total.log() + rows[:, -1].to(total.dtype) / _BITS_PER_NAT
        chosen = weight[words]
        ctx.save_for_backward(hidden, words, chosen, table, total, *blocks)
        return _scores(hidden, chosen, bias[words], normaliser)

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        hidden, words, chosen, table, total, *blocks = ctx.saved_tensors
        # A logit's gradient is its exponential times its row's factor, which goes into the small side of each product.
        factors = (-grad.sum(1).flatten() / total)[:, None]
        for_weight, for_bias = (part.to(table.dtype) for part in (hidden.flatten(0, 1) * factors, factors))
        expected = torch.zeros_like(for_weight, dtype=hidden.dtype)
        for block, part in zip(blocks, table[:, : hidden.shape[2]].split(blocks[0].shape[1]), strict=True):
            expected += _product(block, part)
        grad_hidden = grad.mT @ chosen + (expected * factors / _BITS_PER_NAT).view_as(hidden)
        grad_weight = torch.cat([block.T @ for_weight for block in blocks]).to(hidden.dtype)
        grad_bias = torch.cat([(for_bias.T @ block)[0] for block in blocks]).to(hidden.dtype)
        grad_weight.index_add_(0, words.flatten(), (grad @ hidden).flatten(0, 1))
        grad_bias.index_add_(0, words.flatten(), grad.sum(2).flatten())
        return grad_hidden, grad_weight, grad_bias, None, None


def _exponentials(rows: Tensor, table: Tensor, size: int) -> tuple[Tensor, list[Tensor]]:
    """The sum of each row's shifted exponentials, (rows,), and those in blocks of (rows, `size`).

    A row's shift is its largest logit in the first block, and is left in its last column. So a sum is at least 1,
    and is huge only where a later word is far likelier than all of the first block.
    """
    rows[:, -1].zero_()
    blocks: list[Tensor] = []
    sums = []
    for part in table.split(size):
        block = _product(rows, part.T)
        if not blocks:
            rows[:, -1] = block.amax(1)
            block -= rows[:, -1:]
        sums.append(block.exp2_().sum(1))
        blocks.append(block)
    return torch.stack(sums).sum(0, dtype=torch.promote_types(rows.dtype, torch.float32)), blocks


def _product(left: Tensor, right: Tensor) -> Tensor:
    """The same numbers either way. Each type's library is faster in one memory order."""
    return left @ right if left.dtype == torch.bfloat16 else (right.T @ left.T).T
