"""The neural SimplePCFG of Liu et al. (2023), with the networks of their released code."""

import torch
from torch import Tensor, nn

from vidgram.grammar.compound import Residual, draw_xavier
from vidgram.grammar.factored import FactoredFamily
from vidgram.grammar.settings import GrammarSettings


class SimplePCFG(FactoredFamily):
    """Each symbol has one vector, from which small networks make its vector in each role."""

    def __init__(self, words: int, settings: GrammarSettings) -> None:
        super().__init__(words, settings)
        self.labels, size = settings.nonterminals, settings.symbol_size
        self.root = nn.Parameter(torch.empty(1, size))
        self.symbols = nn.Parameter(torch.empty(settings.nonterminals + settings.preterminals, size))
        self.as_parent, self.as_left, self.as_right = (nn.Linear(size, size) for _ in range(3))
        self.as_tag = nn.Sequential(nn.Linear(size, size), *(Residual(size) for _ in range(3)))
        self.emission = nn.Linear(size, words)
        # The published model gives words no bias, and our softmax over the vocabulary reads one.
        del self.emission.bias
        self.emission.register_buffer("bias", torch.zeros(words))
        draw_xavier(self)

    def root_logits(self) -> Tensor:
        return self.symbols[: self.labels] @ self.root[0]

    def child_logits(self) -> Tensor:
        parents = _in_role(self.as_parent, self.symbols[: self.labels])
        return torch.cat([parents @ _in_role(side, self.symbols).T for side in (self.as_left, self.as_right)])

    def tag_vectors(self) -> Tensor:
        tags = self.symbols[self.labels :]
        return tags + self.as_tag(tags)


def _in_role(role: nn.Linear, symbols: Tensor) -> Tensor:
    return symbols + role(symbols).relu()
