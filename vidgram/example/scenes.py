"""What a sentence looks like: a figure for each thing that it names, moving as it says."""

import random
from dataclasses import dataclass

import numpy as np
from nltk import Tree
from PIL import Image, ImageDraw

SIDE = 64
"""Width and height of a frame, in pixels."""

_COLOURS = {
    "red": (210, 25, 25),
    "green": (25, 210, 25),
    "blue": (40, 70, 210),
    "yellow": (210, 210, 25),
    "purple": (170, 25, 210),
    "white": (210, 210, 210),
}
_SHADES = {"dark": 0.65, "bright": 1.2}
_SIZES = {"big": 1.3, "small": 0.75}
_PACES = {"slowly": 0.6, "quickly": 1.5}
# Points are complex numbers: x + iy in pixels, with y growing downward.
_DIRECTIONS = {"left": -1, "right": 1, "top": -1j, "bottom": 1j}
_DIRECTIONS |= {"rises": -1j, "rising": -1j, "lift": -1j, "falls": 1j, "falling": 1j, "drop": 1j}
_LANDMARKS = {"above": 18j, "below": -18j, "near": 18}
_RADIUS, _TRAVEL = 7.0, 20.0

_CIRCLE = np.exp(2j * np.pi * np.arange(16) / 16)
_OUTLINES = {
    "circle": _CIRCLE,
    "ring": _CIRCLE,
    "square": 0.9 * np.array([1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j]),
    "triangle": np.array([-1.1j, 1.1 + 0.9j, -1.1 + 0.9j]),
    "bar": np.array([1.2 + 0.3j, -1.2 + 0.3j, -1.2 - 0.3j, 1.2 - 0.3j]),
    "cross": np.outer(1j ** np.arange(4), [1.1 - 0.25j, 1.1 + 0.25j, 0.25 + 0.25j]).ravel(),
}


@dataclass
class Figure:
    """A shape, and its state in each frame of a scene."""

    shape: str
    centre: np.ndarray
    """(frames,), complex, in pixels."""
    radius: np.ndarray
    """(frames,), in pixels."""
    colour: np.ndarray
    """(frames, 3), RGB in [0, 255]."""

    @property
    def outlines(self) -> np.ndarray:
        """(frames, corners), complex, in pixels."""
        return self.centre[:, None] + self.radius[:, None] * _OUTLINES[self.shape]


def stage(derivation: Tree, frames: int, rng: random.Random) -> list[Figure]:
    """The figures of one sentence, the main clause's subject first. What the words leave open is drawn."""
    sentence = derivation[0] if derivation.label() == "S" else derivation
    clauses = [sentence, *sentence.subtrees(lambda node: node.label() == "S_subordinate")]
    time = np.linspace(0, 1, frames)
    figures = []
    for clause, x in zip(clauses, np.arange(0.5, len(clauses)) * SIDE / len(clauses), strict=True):
        place = complex(x + rng.uniform(-4, 4), SIDE / 2 + rng.uniform(-5, 5))
        figures += stage_clause(clause, place, time, rng)
    return figures


def draw(figures: list[Figure]) -> np.ndarray:
    """The scene on black: (frames, SIDE, SIDE, 3), uint8 RGB."""
    frames = len(figures[0].centre)
    pictures = [Image.new("RGB", (SIDE, SIDE)) for _ in range(frames)]
    pens = [ImageDraw.Draw(picture) for picture in pictures]
    for figure in reversed(figures):
        colours = map(tuple, figure.colour.astype(int).tolist())
        for pen, points, colour in zip(pens, figure.outlines.view(float).round().tolist(), colours, strict=True):
            if figure.shape == "ring":
                pen.line(points + points[:2], fill=colour, width=2)
            else:
                pen.polygon(points, fill=colour)
    return np.frombuffer(b"".join(picture.tobytes() for picture in pictures), np.uint8).reshape(frames, SIDE, SIDE, 3)


def stage_clause(clause: Tree, place: complex, time: np.ndarray, rng: random.Random) -> list[Figure]:
    """The figures of one clause around `place`. `time` runs from 0 to 1 over the frames."""
    (whole,) = _children(clause, "VP")
    subject = [_introduce(phrase, place, time, rng) for phrase in _children(clause, "NP")]
    things = list(subject)
    for predicate in _children(whole, "VP") or [whole]:
        phrases = _children(predicate, "NP") + [goal[1] for goal in _children(predicate, "PP_goal")]
        objects = [_introduce(phrase, place, time, rng) for phrase in phrases]
        _act(predicate, [thing[0] for thing in subject + objects], time, rng)
        things += objects
    for figure, *landmarks in things:
        for landmark in landmarks:
            landmark.centre += figure.centre[0] - place
    return [figure for thing in things for figure in thing]


def animate(shape: str, words: list[str], place: complex, frames: int, rng: random.Random) -> Figure:
    """One figure that looks and moves as these words say, in whatever order they stand."""
    time = np.linspace(0, 1, frames)
    figure = _at_rest(shape, words, place, time, rng)
    figure.centre += _direction(words) * (_TRAVEL * _scale(_PACES, words) * (time - 0.5))
    return figure


def _act(predicate: Tree, figures: list[Figure], time: np.ndarray, rng: random.Random) -> None:
    """Change the first of `figures` as one verb says. The second is its object or goal."""
    actor, verb = figures[0], predicate[0][0]
    own = (part for part in predicate if not part.label().startswith(("NP", "SBAR", "PP_goal")))
    words = [word for part in own for word in part.leaves()]
    pace = _scale(_PACES, words)
    travel = _TRAVEL * pace * (time - 0.5)
    if direction := _direction(words):
        actor.centre += direction * travel
    elif _children(predicate, "PP_goal"):
        heading = rng.choice((-1, 1))
        actor.centre += heading * (travel - _TRAVEL / 2)
        figures[1].centre += heading * _TRAVEL
    elif verb in ("bounces", "shakes", "shake"):
        actor.centre += (1j if verb == "bounces" else 1) * 3 * pace * (-1) ** np.arange(len(time))
    elif verb in ("grows", "shrinks"):
        actor.radius *= 2 ** (pace * (time - 0.5) * (1 if verb == "grows" else -1))
    elif verb == "orbits":
        actor.centre += 17 * np.exp(2j * np.pi * pace * time)
    elif verb in ("pushes", "chases"):
        heading, gap = rng.choice((-1, 1)), 7 if verb == "pushes" else 12
        actor.centre += heading * (travel - gap)
        figures[1].centre += heading * (travel + gap)
    else:
        actor.colour += np.minimum(1, 2 * time)[:, None] * (_colour(words, rng) - actor.colour)


def _introduce(phrase: Tree, place: complex, time: np.ndarray, rng: random.Random) -> list[Figure]:
    """The figure that a noun phrase names, at rest, and then the one that it is said to be beside."""
    if phrase.label() == "NP":
        figures = _introduce(phrase[0], place, time, rng)
        for preposition, landmark in phrase[1:]:
            figures += _introduce(landmark, place + _LANDMARKS[preposition[0]], time, rng)
        return figures
    words = phrase.leaves()
    shape = rng.choice(list(_OUTLINES)) if phrase.label() == "pronoun" else words[-1]
    return [_at_rest(shape, words, place, time, rng)]


def _at_rest(shape: str, words: list[str], place: complex, time: np.ndarray, rng: random.Random) -> Figure:
    still, radius = np.ones_like(time), _RADIUS * _scale(_SIZES, words)
    return Figure(shape, place * still, radius * still, np.outer(still, _colour(words, rng)))


def _direction(words: list[str]) -> complex:
    return next((_DIRECTIONS[word] for word in words if word in _DIRECTIONS), 0)


def _children(nodes: list[Tree], label: str) -> list[Tree]:
    return [node for node in nodes if node.label().startswith(label)]


def _scale(factors: dict[str, float], words: list[str]) -> float:
    factor = next((factors[word] for word in words if word in factors), 1.0)
    return factor**1.5 if "very" in words else factor


def _colour(words: list[str], rng: random.Random) -> np.ndarray:
    name = next((word for word in words if word in _COLOURS), None) or rng.choice(list(_COLOURS))
    return np.array(_COLOURS[name]) * _scale(_SHADES, words)
