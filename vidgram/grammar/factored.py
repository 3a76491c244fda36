"""A PCFG whose rules choose each child alone: p(A -> B C) = p(B | A, left) p(C | A, right) (Liu et al. 2023).

Its rules take 2N(N + P) numbers where the compound PCFG's take N(N + P)^2, so it can have many more symbols.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from vidgram.evaluation.trees import Tree
from vidgram.grammar.emissions import emission_scores
from vidgram.grammar.factored_forest import FactoredForest, FactoredRules, Leaves
from vidgram.grammar.family import Batch, Family
from vidgram.grammar.sample import Derivation, draw, sample_tree
from vidgram.grammar.settings import GrammarSettings


class FactoredFamily(Family):
    """A subclass says how its weights give the logits. There is no z."""

    emission: nn.Linear
    """From a preterminal's vector to its logits over the vocabulary."""

    def root_logits(self) -> Tensor:
        """(N,)"""
        raise NotImplementedError

    def child_logits(self) -> Tensor:
        """(2N, N + P): each parent's left child, and then each parent's right child."""
        raise NotImplementedError

    def tag_vectors(self) -> Tensor:
        """(P, symbol size), which `emission` reads."""
        raise NotImplementedError

    def forward(self, batch: Batch) -> FactoredForest:
        words = batch.words[batch.layout.word_sentence, batch.layout.word_position]
        emissions = emission_scores(self.tag_vectors()[None], self.emission, words[None], batch.products)[0]
        rules = self.rules()
        return FactoredForest(batch, rules, Leaves.of(emissions, rules))

    def rules(self) -> FactoredRules:
        children, n = self.child_logits().softmax(1), self.labels
        return FactoredRules(self.root_logits().softmax(0), children[:, :n].contiguous(), children[:, n:])

    @torch.no_grad()
    def sample(self, words: Sequence[str], random: np.random.Generator, max_words: int) -> Tree:
        rules = self.derivation(random)
        return sample_tree(lambda: rules, words, random, max_words)

    @torch.no_grad()
    def derivation(self, random: np.random.Generator) -> Derivation:
        """The rules from which every sentence is drawn."""
        root, logits, vectors = self.root_logits(), self.child_logits(), self.tag_vectors()

        def children(parent: int) -> tuple[int, int]:
            left, right = logits[parent :: self.labels]
            return draw(left, random), draw(right, random)

        def emissions(tags: list[int]) -> Tensor:
            return self.emission(vectors[tags])

        return Derivation(root, children, emissions)


class FactoredPCFG(FactoredFamily):
    """Each distribution is a softmax of dot products between vectors of `symbol_size`."""

    def __init__(self, words: int, settings: GrammarSettings) -> None:
        super().__init__(words, settings)
        n, p, size = settings.nonterminals, settings.preterminals, settings.symbol_size
        self.labels = n

        def vectors(count: int) -> nn.Parameter:
            # Their dot products start with a variance of 1, which tells the symbols apart from the first step.
            return nn.Parameter(nn.init.normal_(torch.empty(count, size), std=size**-0.25))

        self.root = nn.Parameter(torch.zeros(n))
        self.as_parent, self.as_child, self.as_tag = vectors(2 * n), vectors(n + p), vectors(p)
        self.emission = nn.Linear(size, words)
        nn.init.normal_(self.emission.weight, std=0.02)
        # A vocabulary lists its words by frequency, so Zipf's law is a good first guess.
        self.emission.bias = nn.Parameter(torch.from_numpy(-np.log1p(np.arange(words, dtype=np.float32))))

    def root_logits(self) -> Tensor:
        return self.root

    def child_logits(self) -> Tensor:
        return self._scaled(self.as_parent) @ self._scaled(self.as_child).T

    def tag_vectors(self) -> Tensor:
        return self._scaled(self.as_tag)

    def _scaled(self, vectors: Tensor) -> Tensor:
        norm = self.settings.symbol_norm
        return vectors * (norm / vectors.norm(dim=1, keepdim=True)) if norm else vectors
