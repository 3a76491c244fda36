"""A PCFG whose rules choose each child alone: p(A -> B C) = p(B | A, left) p(C | A, right) (Liu et al. 2023).

Its rules take 2N(N + P) numbers where the compound PCFG's take N(N + P)^2, so it can have many more symbols.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from vidgram.evaluation.trees import Tree
from vidgram.grammar.emissions import emission_scores
from vidgram.grammar.factored_forest import FactoredForest, FactoredRules
from vidgram.grammar.family import Batch, Family
from vidgram.grammar.sample import Derivation, draw, sample_tree
from vidgram.grammar.settings import GrammarSettings


class FactoredPCFG(Family):
    """Each distribution is a softmax of dot products between vectors of `symbol_size`. There is no z."""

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

    def forward(self, batch: Batch) -> FactoredForest:
        words = batch.words[batch.layout.word_sentence, batch.layout.word_position]
        emissions = emission_scores(self.as_tag[None], self.emission, words[None], batch.products)[0]
        return FactoredForest(batch, self.rules(), emissions)

    def rules(self) -> FactoredRules:
        children = (self.as_parent @ self.as_child.T).softmax(1)
        return FactoredRules(self.root.softmax(0), children[:, : self.labels].contiguous(), children[:, self.labels :])

    @torch.no_grad()
    def sample(self, words: Sequence[str], random: np.random.Generator, max_words: int) -> Tree:
        def children(parent: int) -> tuple[int, int]:
            left, right = self.as_parent[parent :: self.labels] @ self.as_child.T
            return draw(left, random), draw(right, random)

        def emissions(tags: list[int]) -> Tensor:
            return self.emission(self.as_tag[tags])

        return sample_tree(lambda: Derivation(self.root, children, emissions), words, random, max_words)
