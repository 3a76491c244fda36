"""A bidirectional LSTM over packed sequences, with the weights of a `torch.nn.LSTM`.

torch's own packed LSTM computes a weight gradient at every position, and takes its lengths from the host.
This one computes it once, and lets many sequences share the input projection of a word.
"""

from itertools import accumulate
from typing import Any

import torch
from torch import Tensor, nn

from vidgram.grammar.layout import Layout

_DIRECTIONS = "l0", "l0_reverse"


def run_lstm(lstm: nn.LSTM, inputs: Tensor, order: Tensor, sizes: list[int], products: torch.dtype) -> Tensor:
    """Run both directions from zero states.

    Args:
        inputs: (words, input size)
        order: (2, states), the word that each direction reads, by step and then sequence.
        sizes: how many sequences are still running at each step. They are the leading ones.

    Returns:
        (2, states, hidden size)
    """
    gates = []
    for suffix in _DIRECTIONS:
        bias = getattr(lstm, f"bias_ih_{suffix}") + getattr(lstm, f"bias_hh_{suffix}")
        projected = inputs.to(products) @ getattr(lstm, f"weight_ih_{suffix}").to(products).T
        gates.append(projected + bias)
    recurrent = torch.stack([getattr(lstm, f"weight_hh_{suffix}").to(products) for suffix in _DIRECTIONS])
    rows = torch.cat([order[0], order[1] + len(inputs)])
    return _Recurrence.apply(torch.cat(gates), rows, recurrent, sizes)


def read_sentences(
    lstm: nn.LSTM, inputs: Tensor, lengths: Tensor, layout: Layout, products: torch.dtype, rows: Tensor | None = None
) -> Tensor:
    """(words, input size) to the states at each word, (words, 2 x hidden size). Padding's states mean nothing.

    With `rows`, (words,), each word reads that row of `inputs`.
    """
    position, sentence = layout.word_position, layout.word_sentence
    last = lengths[sentence] - 1
    # Reflects each sentence and leaves its padding in place, so it is its own inverse.
    mirror = layout.word_row(torch.where(position <= last, last - position, position), sentence)
    order = torch.stack([torch.arange(len(mirror), device=mirror.device), mirror])
    forward, backward = run_lstm(lstm, inputs, order if rows is None else rows[order], layout.reach, products)
    return torch.cat([forward, backward.index_select(0, mirror)], 1)


class _Recurrence(torch.autograd.Function):
    """Gates are in torch's order: input, forget, candidate, output."""

    @staticmethod
    def forward(ctx: Any, inputs: Tensor, rows: Tensor, recurrent: Tensor, sizes: list[int]) -> Tensor:
        size = recurrent.shape[2]
        gates = inputs.index_select(0, rows).unflatten(0, (2, -1))
        cells, states = inputs.new_empty(2, 2, gates.shape[1], size)
        gate_steps, cell_steps, state_steps = (whole.split(sizes, 1) for whole in (gates, cells, states))
        for step, (count, gate, cell) in enumerate(zip(sizes, gate_steps, cell_steps, strict=True)):
            if step:
                gate += state_steps[step - 1][:, :count].to(recurrent.dtype) @ recurrent.mT
            admit, keep, candidate, emit = gate.chunk(4, 2)
            gate[:, :, : 2 * size].sigmoid_()
            torch.mul(admit, candidate.tanh_(), out=cell)
            if step:
                cell.addcmul_(keep, cell_steps[step - 1][:, :count])
            torch.mul(emit.sigmoid_(), cell.tanh(), out=state_steps[step])
        ctx.save_for_backward(rows, recurrent, gates, cells, states)
        ctx.sizes, ctx.shape = sizes, inputs.shape
        return states

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        read, recurrent, gates, cells, states = ctx.saved_tensors
        sizes = ctx.sizes
        starts = [0, *accumulate(sizes)]
        earlier = [slice(start, start + count) for start, count in zip(starts, sizes[1:], strict=False)]
        zeros = cells.new_zeros(2, sizes[0], cells.shape[2])

        def a_step_before(whole: Tensor) -> Tensor:
            return torch.cat([zeros, *(whole[:, rows] for rows in earlier)], 1)

        # Every local derivative at once. The loop then only carries the two gradients back in time.
        # MMC-PCFG's memory peaks here, so each large tensor is made as late as it can be.
        admit, keep, candidate, emit = gates.chunk(4, 2)
        grad_gates = gates.new_empty(*cells.shape[:2], 4, cells.shape[2])
        for_admit, for_keep, for_candidate, for_emit = grad_gates.unbind(2)
        torch.mul(candidate, admit, out=for_admit).mul_(1 - admit)
        torch.mul(a_step_before(cells), keep, out=for_keep).mul_(1 - keep)
        torch.mul(admit, candidate.square().neg_().add_(1), out=for_candidate)
        squashed = cells.tanh()
        torch.mul(squashed, emit, out=for_emit).mul_(1 - emit)
        state_to_cell = squashed.square_().neg_().add_(1).mul_(emit)
        by_cell, grad_gates = grad_gates[:, :, :3], grad_gates.flatten(2)
        steps = [
            *zip(*(x.split(sizes, 1) for x in (grad, grad_gates, by_cell, for_emit, state_to_cell, keep)), strict=True)
        ]
        # What later steps pass back. A sequence that had ended by then keeps its zeros.
        states_back, cells_back = cells.new_zeros(2, *zeros.shape)
        while steps:
            direct, gate, cell_gates, emit_gate, to_cell, kept = steps.pop()
            state, cell = states_back[:, : gate.shape[1]].add_(direct), cells_back[:, : gate.shape[1]]
            cell_gates.mul_(cell.addcmul_(state, to_cell)[:, :, None])
            emit_gate.mul_(state)
            cell.mul_(kept)
            if steps:
                state.copy_(gate.to(recurrent.dtype) @ recurrent)
        del squashed, state_to_cell, to_cell  # The last is a view of the same memory.
        grad_inputs = gates.new_zeros(ctx.shape).index_add_(0, read, grad_gates.flatten(0, 1))
        return grad_inputs, None, grad_gates.to(recurrent.dtype).mT @ a_step_before(states).to(recurrent.dtype), None
