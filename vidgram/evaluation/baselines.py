"""Trees that ignore the words: LBranch, RBranch and Random of appendix C. And the ceiling of all binary trees."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from random import Random

from vidgram.base.errors import InputError
from vidgram.evaluation.trees import Span, Tree

COLLAPSED = 90.0
"""A grammar that shares this percentage of its spans with a one-sided baseline has learned little else."""
CEILING = "ceiling"
"""A study lists it like a baseline. It reads the references, and so is none to beat."""


def _left(length: int, _: Random) -> list[Span]:
    return [Span(0, end) for end in range(length, 1, -1)]


def _right(length: int, _: Random) -> list[Span]:
    return [Span(start, length) for start in range(length - 1)]


def _random(length: int, random: Random) -> list[Span]:
    """Shift or reduce, by a fair coin wherever both are possible. This is not uniform over trees."""
    spans = []
    starts: list[int] = []
    shifted = 0
    while shifted < length or len(starts) > 1:
        if len(starts) < 2 or (shifted < length and random.random() < 0.5):
            starts.append(shifted)
            shifted += 1
        else:
            starts.pop()
            spans.append(Span(starts[-1], shifted))
    return spans


BASELINES: dict[str, Callable[[int, Random], list[Span]]] = {
    "left": _left,
    "right": _right,
    "random": _random,
}


def baseline_trees(name: str, sentences: Iterable[Sequence[str]], seed: int = 0) -> Iterator[Tree]:
    """A binary tree without labels for each list of words. Only `random` uses the seed."""
    if name not in BASELINES:
        raise InputError(f"{name!r} is not a baseline. Choose from {', '.join(BASELINES)}.")
    random = Random(seed)
    return (Tree(tuple(words), tuple(BASELINES[name](len(words), random))) for words in sentences)


def best_binary_tree(reference: Tree) -> Tree:
    """One with every span of `reference`. All binary trees have as many spans, so none scores higher."""
    length = len(reference.words)
    # For each position, the ends of the spans that start there, the longest last.
    ends = [[start + 1] for start in range(length)]
    for start, end in sorted({span[:2] for span in reference.spans if span.end - span.start > 1}):
        ends[start].append(end)
    spans, pending = [], [(0, length)]
    while pending:
        start, end = pending.pop()
        if end - start > 1:
            spans.append(Span(start, end))
            middle = max(other for other in ends[start] if other < end)
            pending += [(start, middle), (middle, end)]
    return Tree(reference.words, tuple(spans))


def untrained_trees(name: str, references: Iterable[Tree], seed: int = 0) -> Iterator[Tree]:
    """Those of a baseline or of the ceiling, over the words of the references."""
    if name == CEILING:
        return map(best_binary_tree, references)
    return baseline_trees(name, (tree.words for tree in references), seed)
