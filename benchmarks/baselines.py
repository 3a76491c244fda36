"""What our step is timed beside: the floor, the plain version and torch-struct."""

import warnings
from collections.abc import Callable

import torch
from torch import Tensor

from benchmarks import plain_grammar as plain
from benchmarks.workload import Workload
from vidgram.grammar.compound import CompoundPCFG
from vidgram.neural.hardware import Hardware
from vidgram.training.batches import Batcher


def floor(hardware: Hardware) -> Callable[[int], None]:
    """The three products of the emission softmax, 1,920 x 256 x 20,001 each, into buffers that exist."""
    shapes = (1920, 256), (20_001, 256), (1920, 20_001), (1920, 256), (20_001, 256)
    hidden, table, logits, for_hidden, for_table = (
        torch.randn(shape, dtype=hardware.products, device=hardware.device) for shape in shapes
    )

    def products(_: int) -> None:
        torch.mm(hidden, table.T, out=logits)
        torch.mm(logits, table, out=for_hidden)
        torch.mm(logits.T, hidden, out=for_table)

    return products


def torch_struct_likelihood(grammar: CompoundPCFG, words: Tensor, lengths: Tensor, z: Tensor) -> Tensor:
    """The authors' chart library, on the plain version's rules: one softmax a sentence, where they took one a word."""
    from torch_struct import SentCFG

    root, binary, emissions = plain.rules(grammar, words, z)
    with warnings.catch_warnings(action="ignore"):
        return SentCFG((emissions.contiguous(), binary, root), lengths=lengths).partition


def plain_stepper(workload: Workload, hardware: Hardware, likelihood: Callable[..., Tensor]) -> Callable[[int], None]:
    grammar, settings = workload.model("c-pcfg", hardware).grammar, workload.size.training
    adam = torch.optim.Adam(grammar.parameters(), settings.learning_rate, (settings.beta1, settings.beta2))
    batcher = Batcher(workload.dataset, workload.vocabulary, hardware.device, padded=False)

    def step(number: int) -> None:
        batch = batcher(workload.indices(number))
        posterior = plain.posterior(grammar, batch.words, batch.lengths)
        adam.zero_grad()
        (posterior.kl() - likelihood(grammar, batch.words, batch.lengths, posterior.sample())).mean().backward()
        torch.nn.utils.clip_grad_norm_(grammar.parameters(), settings.max_gradient_norm)
        adam.step()

    return step
