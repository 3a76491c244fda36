"""Drawing sentences from a grammar: z from its prior, then rules from the root down (section 2.1)."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import torch

from vidgram.base.errors import InputError
from vidgram.evaluation.trees import Span, Tree

if TYPE_CHECKING:
    from vidgram.grammar.compound import CompoundPCFG

_TRIES = 1000


@torch.no_grad()
def sample_tree(grammar: "CompoundPCFG", words: Sequence[str], random: np.random.Generator, max_words: int) -> Tree:
    """One draw, given that it has at most `max_words` words. A longer one is dropped with its z."""

    def draw(logits: torch.Tensor) -> int:
        return int(np.argmax(logits.cpu().numpy() + random.gumbel(size=logits.shape)))

    like, n = grammar.binary.bias, grammar.settings.nonterminals
    for _ in range(_TRIES):
        z = like.new_tensor(random.standard_normal((1, grammar.settings.latent_size)))
        root, by_parent, by_sentence = grammar.structure(z)
        tags: list[int] = []
        spans: list[Span] = []
        # A pending item is a symbol to expand, or the place in `spans` of a phrase that ends here.
        pending: list[tuple[int, int | None]] = [(draw(root[0]), None)]
        while pending and len(spans) < max_words:
            symbol, place = pending.pop()
            if place is not None:
                spans[place] = spans[place]._replace(end=len(tags))
            elif symbol >= n:
                tags.append(symbol - n)
            else:
                left, right = divmod(draw((by_parent[symbol] + by_sentence[0]).flatten()), grammar.symbols)
                pending += [(symbol, len(spans)), (right, None), (left, None)]
                spans.append(Span(len(tags), len(tags), f"N{symbol}"))
        if not pending:
            logits = grammar.emission.output(grammar.emission(grammar.symbol["preterminal"][tags], z, like.dtype)[0])
            return Tree(tuple(words[draw(row)] for row in logits), tuple(spans), tuple(f"T{tag}" for tag in tags))
    raise InputError(f"None of {_TRIES} draws from this grammar had {max_words} words or fewer. Allow more.")
