"""A language whose text fits two bracketings equally well, and the scenes that decide between them.

Every sentence is a shape, a modifier and a shape, all drawn independently. So no count of words can tell whether
`circle red square` is [[circle red] square] or [circle [red square]]. The scene can: it shows a red square.
Half of the kinds of modifier describe the shape before them, and half the shape after.
"""

import random
import zlib
from typing import NamedTuple

import numpy as np
from nltk import Tree

from vidgram.example.language import WORDS
from vidgram.example.scenes import SIDE, Figure, animate

_COLOURS, _HEADINGS = "red green blue", "rising falling left right"
_GREY = 55
"""The other shape stands by, too dim for the toy encoders to see."""
_ONE_IN = 5
"""One sentence in so many is kept for the benchmarks, and never narrated."""


class _Modifier(NamedTuple):
    label: str
    describes_next: bool
    words: str
    extras: str
    """One of these may join the phrase, on the side away from its shape."""


_MODIFIERS = {
    "S_description": (
        _Modifier("NP", True, _COLOURS, WORDS["size"]),
        _Modifier("NP", False, "rising falling", WORDS["manner"]),
    ),
    "S_instruction": (
        _Modifier("VP", True, "lift drop", WORDS["manner"]),
        _Modifier("VP", False, "left right", WORDS["manner"]),
    ),
}


def sample_derivation(rng: random.Random, start: str = "S") -> Tree:
    """`S` gives narration. `S_description` and `S_instruction` give sentences that no narration has."""
    modifier = rng.choice(_MODIFIERS.get(start) or rng.choice(list(_MODIFIERS.values())))
    order, has_extra = 1 if modifier.describes_next else -1, rng.random() < 0.5
    while True:
        described, other = (_word(WORDS["shape"], rng) for _ in range(2))
        phrase = Tree(modifier.label, [_word(modifier.words, rng), described][::order])
        if has_extra:
            phrase = Tree(modifier.label, [_word(modifier.extras, rng), phrase][::order])
        tree = Tree("S", [other, phrase][::order])
        if (zlib.crc32(" ".join(tree.leaves()).encode()) % _ONE_IN == 0) == (start != "S"):
            return tree


def format_reference(derivation: Tree) -> str:
    return derivation.pformat(margin=1000)


def stage(derivation: Tree, frames: int, rng: random.Random) -> list[Figure]:
    """The shape that is described, doing what its phrase says, and the other one in a corner."""
    other, phrase = sorted(derivation, key=Tree.height)
    (shape,) = (word for word in phrase.leaves() if word in WORDS["shape"].split())
    place = complex(*(SIDE / 2 + rng.uniform(-4, 4) for _ in range(2)))
    corner, still = complex(*(rng.choice((9, SIDE - 9)) for _ in range(2))), np.ones(frames)
    bystander = Figure(other[0], corner * still, 6 * still, np.full((frames, 3), _GREY))
    # The first word of each kind counts, so these only settle what the phrase leaves open.
    words = [*phrase.leaves(), *(rng.choice(kind.split()) for kind in (_COLOURS, _HEADINGS))]
    return [animate(shape, words, place, frames, rng), bystander]


def _word(words: str, rng: random.Random) -> Tree:
    return Tree("XX", [rng.choice(words.split())])
