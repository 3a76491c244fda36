"""The softmax over the vocabulary, which is most of a training step's arithmetic."""

import math
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from vidgram.neural.loops import Loop

_BLOCK_WORDS = 1024
"""On a CPU, and twice as many to train in bfloat16. At the paper's size that is 8 MB, which stays in the cache."""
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
    normaliser = log_normaliser(hidden, output.weight, output.bias, products)
    return _scores(hidden, output.weight[words], output.bias[words], normaliser)


def _scores(hidden: Tensor, weights: Tensor, biases: Tensor, normaliser: Tensor) -> Tensor:
    return torch.baddbmm(biases[:, :, None] - normaliser.view(len(hidden), 1, -1), weights, hidden.mT)


def log_normaliser(hidden: Tensor, weight: Tensor, bias: Tensor, products: torch.dtype) -> Tensor:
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
        # In bits, since powers of 2 take half as long as those of e.
        rows = _with_ones((hidden * _BITS_PER_NAT).to(products), width + more)
        table = rows.new_empty(len(weight), rows.shape[1])
        table[:, :width] = weight
        table[:, width:-2].zero_()
        torch.mul(bias, _BITS_PER_NAT, out=table[:, -2])
        table[:, -1].fill_(-1)
        size = len(table) if hidden.is_cuda else _BLOCK_WORDS * (2 if products == torch.bfloat16 else 1)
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
        width, size = hidden.shape[2], len(blocks[0])
        # A column of ones gives the bias its gradient in the weight's product.
        scaled = (_with_ones(hidden, table.shape[1]) * factors).to(table.dtype)
        expected = hidden.new_zeros(width, len(factors))
        grad_weight, grad_bias = hidden.new_empty(len(table), width), hidden.new_empty(len(table))
        for block, part, for_weight, for_bias in zip(
            blocks, *(whole.split(size) for whole in (table[:, :width], grad_weight, grad_bias)), strict=True
        ):
            expected += part.T @ block
            both = block @ scaled
            for_weight.copy_(both[:, :width])
            for_bias.copy_(both[:, width])
        grad_hidden = grad.mT @ chosen + (expected.T * factors).reshape(hidden.shape)
        grad_weight.index_add_(0, words.flatten(), (grad @ hidden).flatten(0, 1))
        grad_bias.index_add_(0, words.flatten(), grad.sum(2).flatten())
        return grad_hidden, grad_weight, grad_bias, None, None


def _with_ones(hidden: Tensor, columns: int) -> Tensor:
    """(batch, P, size) to (batch x P, `columns`)."""
    return torch.nn.functional.pad(hidden.flatten(0, 1), (0, columns - hidden.shape[2]), value=1)


def _exponentials(rows: Tensor, table: Tensor, size: int) -> tuple[Tensor, list[Tensor]]:
    """The sum of each row's shifted exponentials, (rows,), and those in blocks of (`size`, rows).

    A row's shift is its largest logit in the first block, and is left in its last column. So a sum is at least 1,
    and is huge only where a later word is far likelier than all of the first block.
    """
    rows[:, -1].zero_()
    columns = rows.T.contiguous()
    blocks: list[Tensor] = []
    total = rows.new_zeros(len(rows), dtype=torch.promote_types(rows.dtype, torch.float32))
    for part in table.split(size):
        block = part @ columns
        if not blocks:
            rows[:, -1] = columns[-1] = block.amax(0)
            block -= columns[-1]
        if block.is_cpu and block.dtype == torch.bfloat16:
            _powers_of_two(block.view(torch.uint16).numpy(), total.numpy())
        else:
            total += block.exp2_().sum(0)
        blocks.append(block)
    return total, blocks


@partial(Loop, fastmath=True)
def _powers_of_two(block: np.ndarray, sums: np.ndarray) -> None:
    """`sums += block.exp2_().sum(0)` on the bits of bfloat16 numbers, which are the upper half of a float32's.

    Torch works out every digit of a float32. This cubic is within 0.0001 of 2^x on [0, 1], where rounding to
    bfloat16 errs by up to 0.004. A power is kept within float32's range, at a top far above `_LARGEST_SUM`.
    """
    real, bits, half = np.float32, np.uint32, np.uint32(16)
    for row in range(len(block)):
        for column in range(len(sums)):
            x = min(max(bits(block[row, column] << half).view(real), real(-126)), real(100))
            whole = np.floor(x)
            x -= whole
            power = real(1) + x * (real(0.695117) + x * (real(0.227645) + x * real(0.077067)))
            # The whole part goes straight into the exponent's field.
            result = bits(real(power).view(bits) + bits(np.int32(whole) << 23))
            sums[column] += result.view(real)
            block[row, column] = bits(result + bits(0x8000)) >> half
