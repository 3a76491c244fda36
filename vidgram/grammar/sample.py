"""Drawing sentences from a grammar, rule by rule from the root down (section 2.1)."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from torch import Tensor

from vidgram.base.errors import InputError
from vidgram.evaluation.trees import Span, Tree

_TRIES = 1000


class Derivation(NamedTuple):
    """The rules for one sentence. Symbols are numbered with the N nonterminals first."""

    root: Tensor
    """(N,) logits."""
    children: Callable[[int], tuple[int, int]]
    """Draws those of a nonterminal."""
    emissions: Callable[[list[int]], Tensor]
    """From preterminals to their logits over the vocabulary."""


class Shape(NamedTuple):
    """A tree that has no words yet."""

    rules: Derivation
    spans: list[Span]
    tags: list[int]


def draw(logits: Tensor, random: np.random.Generator) -> int:
    return int(np.argmax(logits.detach().cpu().numpy() + random.gumbel(size=logits.shape)))


def sample_tree(
    begin: Callable[[], Derivation], words: Sequence[str], random: np.random.Generator, max_words: int
) -> Tree:
    """One draw, given that it has at most `max_words` words. A longer one is dropped, and `begin` is called anew."""
    rules, spans, tags = derive(begin, random, max_words)
    drawn = tuple(words[draw(row, random)] for row in rules.emissions(tags))
    return Tree(drawn, tuple(spans), tuple(f"T{tag}" for tag in tags))


def derive(begin: Callable[[], Derivation], random: np.random.Generator, max_words: int) -> Shape:
    """`sample_tree` as far as the preterminals."""
    for _ in range(_TRIES):
        rules = begin()
        n = len(rules.root)
        tags: list[int] = []
        spans: list[Span] = []
        # A pending item is a symbol to expand, or the place in `spans` of a phrase that ends here.
        pending: list[tuple[int, int | None]] = [(draw(rules.root, random), None)]
        while pending and len(spans) < max_words:
            symbol, place = pending.pop()
            if place is not None:
                spans[place] = spans[place]._replace(end=len(tags))
            elif symbol >= n:
                tags.append(symbol - n)
            else:
                left, right = rules.children(symbol)
                pending += [(symbol, len(spans)), (right, None), (left, None)]
                spans.append(Span(len(tags), len(tags), f"N{symbol}"))
        if not pending:
            return Shape(rules, spans, tags)
    raise InputError(f"None of {_TRIES} draws from this grammar had {max_words} words or fewer. Allow more.")
