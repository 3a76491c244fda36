"""The compound PCFG as the paper writes it: the reference that the fast form is tested and timed against."""

import torch
from torch import Tensor, nn

from vidgram.grammar.compound import CompoundPCFG, Gaussian, SymbolNetwork


def posterior(grammar: CompoundPCFG, words: Tensor, lengths: Tensor) -> Gaussian:
    network = grammar.posterior
    packed = nn.utils.rnn.pack_padded_sequence(
        network.embedding(words), lengths.cpu(), batch_first=True, enforce_sorted=False
    )
    states, _ = nn.utils.rnn.pad_packed_sequence(network.lstm(packed)[0], True, -torch.inf)
    return Gaussian(*network.output(states.max(1).values).chunk(2, 1))


def rules(grammar: CompoundPCFG, words: Tensor, z: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Equation 2 as log probabilities: root (batch, N), binary (batch, N, S, S), emissions (batch, length, P)."""

    def with_z(kind: str) -> Tensor:
        symbols = grammar.symbol[kind]
        return torch.cat([symbols.expand(len(z), -1, -1), z[:, None].expand(-1, len(symbols), -1)], 2)

    def distribution(network: SymbolNetwork, kind: str) -> Tensor:
        return network.output(network.block2(network.block1(network.input(with_z(kind))))).log_softmax(2)

    binary = grammar.binary(with_z("nonterminal")).log_softmax(2).unflatten(2, (grammar.symbols, -1))
    vocabulary = distribution(grammar.emission, "preterminal")
    emissions = vocabulary.gather(2, words[:, None].expand(-1, vocabulary.shape[1], -1)).mT
    return distribution(grammar.root, "root")[:, 0], binary, emissions


def inside(root: Tensor, binary: Tensor, emissions: Tensor, probe: Tensor | None = None) -> Tensor:
    """The log-likelihood of one sentence, from root (N,), binary (N, S, S) and emissions (length, P).

    `probe`, (start, end, N), is added to each labelled span. At zero, its gradient is the span marginals.
    """
    n, length = len(root), len(emissions)
    chart = {1: emissions}
    for width in range(2, length + 1):
        count = length - width + 1
        by_block: dict[tuple[bool, bool], list[Tensor]] = {}
        for split in range(1, width):
            pairs = chart[split][:count, :, None] + chart[width - split][split:, None, :]
            by_block.setdefault((split == 1, width - split == 1), []).append(pairs)
        terms = []
        for are_words, splits in by_block.items():
            left, right = (slice(n, None) if is_word else slice(n) for is_word in are_words)
            terms.append((binary[:, left, right] + torch.stack(splits).logsumexp(0)[:, None]).logsumexp((2, 3)))
        chart[width] = torch.stack(terms).logsumexp(0)
        if probe is not None:
            chart[width] = chart[width] + probe.diagonal(width).T[:count]
    return (root + chart[length][0]).logsumexp(0)


def log_likelihood(
    grammar: CompoundPCFG, words: Tensor, lengths: Tensor, z: Tensor, probes: Tensor | None = None
) -> Tensor:
    """(batch,): log p(sentence | z). `probes` is (batch, start, end, N)."""
    root, binary, emissions = (table.unbind() for table in rules(grammar, words, z))
    return torch.stack(
        [
            inside(root[b], binary[b], emissions[b][:length], None if probes is None else probes[b])
            for b, length in enumerate(lengths.tolist())
        ]
    )
