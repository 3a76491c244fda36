"""The vectors of all (clip, sentence) pairs, kept as weights over vectors that belong to a clip or a sentence alone.

Attention only ever averages, and a linear layer commutes with an average. So each projection is computed once for a
clip or a sentence, and no (clips, sentences, tokens, D) tensor is made. Every tensor here starts with the axes
(clips, sentences), either of which has size 1 where the tensor does not depend on it.
"""

from collections.abc import Iterable
from functools import reduce
from typing import NamedTuple, Self

import torch
import torch.nn.functional as F
from torch import Tensor


def product(left: Tensor, right: Tensor) -> Tensor:
    """`left @ right`, without the copy that `@` would make of an operand for each pair."""
    return torch.einsum("ijnk,ijkd->ijnd", left, right)


class Term(NamedTuple):
    weights: Tensor | None
    """(clips, sentences, tokens, K). None is the identity."""
    basis: Tensor
    """(clips, 1, K, D) or (1, sentences, K, D)."""

    def weigh(self, rows: Tensor) -> Tensor:
        return rows if self.weights is None else product(self.weights, rows)


class Mixture:
    """Stands for (clips, sentences, tokens, D): the sum of `weights @ basis` over its terms."""

    def __init__(self, terms: Iterable[Term]) -> None:
        self.terms = list(terms)

    @classmethod
    def of(cls, vectors: Tensor) -> Self:
        return cls([Term(None, vectors)])

    def __add__(self, other: "Mixture") -> "Mixture":
        return Mixture(self.terms + other.terms)

    def linear(self, weight: Tensor, bias: Tensor) -> "Mixture":
        """The first term carries the bias, so each row of its weights must sum to 1."""
        return Mixture(
            Term(term.weights, F.linear(term.basis, weight, None if index else bias))
            for index, term in enumerate(self.terms)
        )

    def averaged(self, attention: Tensor) -> "Mixture":
        """`attention @ self`."""
        return Mixture(
            Term(attention if term.weights is None else product(attention, term.weights), term.basis)
            for term in self.terms
        )

    def dot(self, other: "Mixture") -> Tensor:
        """`self @ other.mT`: (clips, sentences, own tokens, other's tokens)."""

        def against(basis: Tensor) -> Tensor:
            return reduce(torch.add, (term.weigh(product(term.basis, basis.mT)) for term in other.terms)).mT

        return reduce(torch.add, (term.weigh(against(term.basis)) for term in self.terms))

    def vectors(self) -> Tensor:
        """What it stands for, in the weights' precision or float32. Affordable once the tokens are pooled."""
        parts = (term.weigh(term.basis) for term in self.terms)
        return reduce(torch.add, (part.to(torch.promote_types(part.dtype, torch.float32)) for part in parts))
