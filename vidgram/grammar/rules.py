"""What the networks hand to the charts: the rule probabilities of a batch (equation 2)."""

from dataclasses import dataclass

from torch import Tensor


@dataclass(frozen=True, kw_only=True)
class Rules:
    """N nonterminals and P preterminals make S = N + P symbols, nonterminals first.

    The logit of A -> B C is `by_parent[A, B, C] + by_sentence[b, B, C]`. Keeping the two parts apart spares
    the (batch, N, S, S) tensor.
    """

    root: Tensor
    """(batch, N): log p(S -> A)."""
    by_parent: Tensor
    """(N, S, S)"""
    by_sentence: Tensor
    """(batch, S, S). Without z it is zeros, and `shared` lets the chart skip it."""
    emissions: Tensor
    """(batch, length, P): log p(T -> the word at that position)."""
    shared: bool = False

    def factors(self) -> tuple[Tensor, Tensor, Tensor]:
        """Probabilities in factored form: p(A -> B C | b) = parent[A, B, C] sentence[b, B, C] / total[b, A]."""
        parts = self.by_parent, self.by_sentence[:1] if self.shared else self.by_sentence
        parent, sentence = ((part - part.detach().amax((1, 2), keepdim=True)).exp() for part in parts)
        total = sentence.flatten(1) @ parent.flatten(1).T
        return parent, sentence.expand_as(self.by_sentence), total.expand_as(self.root)

    def normaliser(self) -> Tensor:
        """(batch, N): the logarithm of the sum of each nonterminal's exponentiated logits."""
        return self.factors()[2].log() + self.by_parent.amax((1, 2)) + self.by_sentence.amax((1, 2))[:, None]
