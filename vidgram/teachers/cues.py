"""What a text alone says about each span of its sentences, from counts of its words and of their classes.

Each cue is about a span's end, and has a mirror image about its start. One weight goes to their sum. Another goes to
their difference, times the direction that was read from the text. So a text and its mirror image are treated alike.
"""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from vidgram.datasets.dataset import Dataset
from vidgram.grammar.decode import tree_marginals
from vidgram.neural.workers import side_by_side
from vidgram.teachers.classes import WordClasses
from vidgram.teachers.word_counts import TextCounts
from vidgram.text.vocabulary import Vocabulary

_MODELS, _CLASSES, _STEPS = 4, 48, 300
_TRAITS = "class_begins", "class_ends", "foretells_next", "foretells_last", "openness"
_CELLS = 64 * 20**2
"""Of the tables of one group of sentences."""


class _Reading(NamedTuple):
    """Sentences of n words between two gaps. Each field is (sentences, n + 2), and 0 at the gaps, but the last two."""

    begins: Tensor
    ends: Tensor
    class_begins: Tensor
    class_ends: Tensor
    foretells_next: Tensor
    foretells_last: Tensor
    openness: Tensor
    cohesion: Tensor
    """(sentences, n + 1): at each place between two words."""
    affinity: Tensor
    """(sentences, n + 2, n + 2): the log of how much more often than by chance class [b] follows class [a]."""

    def mirrored(self) -> "_Reading":
        return _Reading(
            begins=self.ends.flip(1),
            ends=self.begins.flip(1),
            class_begins=self.class_ends.flip(1),
            class_ends=self.class_begins.flip(1),
            foretells_next=self.foretells_last.flip(1),
            foretells_last=self.foretells_next.flip(1),
            openness=self.openness.flip(1),
            cohesion=self.cohesion.flip(1),
            affinity=self.affinity.flip(1, 2).mT,
        )


class Cues:
    """It reads the leading `sentences` of the dataset. Its tables are (sentences, n + 1, n + 1), by start and end."""

    def __init__(
        self, dataset: Dataset, sentences: int, vocabulary: Vocabulary, seed: int, weights: Mapping[str, float]
    ) -> None:
        self._weights = weights
        self.dataset, self._counts = dataset, TextCounts(dataset, sentences)
        self.direction = self._counts.direction
        tokens = dataset.tokens[: dataset.offsets[sentences]]
        self._ids = np.array(vocabulary.encode(dataset.words[: tokens.max() + 1]))
        text = np.insert(self._ids[tokens], dataset.offsets[:sentences], len(vocabulary))
        randoms = np.random.default_rng([seed, *b"classes"]).spawn(_MODELS)
        learn = partial(WordClasses, text, len(vocabulary), _CLASSES, _STEPS)
        self._models = list(side_by_side(learn, randoms, torch.device("cpu")))
        self._traits = list(map(_traits, self._models))

    def tables(self, numbers: np.ndarray, lean: float = 1.0) -> dict[str, Tensor]:
        """For sentences of one length: each cue's sum with its mirror image, and as `~cue` their difference.

        `lean` scales the direction. A table may have a size of 1 where it does not vary.
        """
        reading = self._read(numbers)
        found: dict[str, Tensor] = {}
        for (name, end), start in zip(_cues(reading).items(), _cues(reading.mirrored()).values(), strict=True):
            start = start.flip(1, 2).mT
            found |= {name: end + start, f"~{name}": lean * self.direction * (end - start)}
        return found

    def scores(self, numbers: np.ndarray, lean: float = 1.0) -> np.ndarray:
        """For sentences of one length: a tree's log probability is the sum of these over its spans, and a constant."""
        tables = self.tables(numbers, lean)
        return np.asarray(sum(weight * tables[name] for name, weight in self._weights.items()))

    def marginals(self, numbers: np.ndarray, lean: float = 1.0) -> np.ndarray:
        """The probability of each span under those scores."""
        return np.stack(list(map(tree_marginals, np.ascontiguousarray(self.scores(numbers, lean), float))))

    def word_vectors(self) -> Tensor:
        """(words, many), centred: the roots of each word's shares in the classes, so that like words lie close."""
        joint = (model.emits[:-1, 1:] * model.shares[1:] for model in self._models)
        roots = torch.cat([(each / each.sum(1, keepdim=True) / len(self._models)).sqrt() for each in joint], 1)
        return roots - roots.mean(0)

    def _read(self, numbers: np.ndarray) -> _Reading:
        places = self.dataset.offsets[numbers, None] + np.arange(self.dataset.lengths(numbers)[0])
        ids, counts = self._ids[self.dataset.tokens[places]], self._counts
        classes = [(model.posteriors(ids), *traits) for model, traits in zip(self._models, self._traits, strict=True)]
        traits = torch.stack([shares @ each for shares, each, _ in classes]).mean(0)
        affinity = torch.stack([shares @ pairs @ shares.mT for shares, _, pairs in classes]).mean(0)
        begins, ends, cohesion = (
            torch.from_numpy(np.pad(part, ((0, 0), (1, 1)))).float()
            for part in (counts.begins[places], counts.ends[places], counts.cohesion[places[:, :-1]])
        )
        named = dict(zip(_TRAITS, traits.unbind(2), strict=True))
        return _Reading(begins=begins, ends=ends, cohesion=cohesion, affinity=affinity, **named)


def _traits(model: WordClasses) -> tuple[Tensor, Tensor]:
    """Those of each class, (classes, 5) in the order of `_TRAITS`, and the affinity of each pair."""
    odds = model.follows / model.shares
    affinity, information = (odds + 0.1).log(), odds * odds.log()
    entropy = torch.special.entr(model.emits / model.emits.sum(0)).sum(0)
    openness = (entropy - entropy @ model.shares / (1 - model.shares[0])) / 2
    traits = affinity[0], affinity[:, 0], information @ model.shares, model.shares @ information, openness
    return torch.stack(traits, 1) * (torch.arange(len(odds)) > 0)[:, None], affinity


def _cues(text: _Reading) -> dict[str, Tensor]:
    places = torch.arange(text.cohesion.shape[1])
    # Every sentence ends on its last word, so that word says nothing about which spans end there.
    is_inner = (places > 0) & (places < places[-1])

    def last(trait: Tensor) -> Tensor:
        return (trait[:, :-1] * is_inner)[:, None]

    def following(trait: Tensor) -> Tensor:
        return trait[:, None, 1:]

    return {
        "last word ends sentences": last(text.ends),
        "last class ends sentences": last(text.class_ends),
        "last class begins sentences": last(text.class_begins),
        "last class foretells the next": last(text.foretells_next),
        "last class has many words": last(text.openness),
        "next class begins sentences": following(text.class_begins),
        "next class foretells the next": following(text.foretells_next),
        "next word follows the last": text.cohesion[:, None],
        "next class follows the last": (text.affinity.diagonal(1, 1, 2) * is_inner)[:, None],
        "span can be repeated": text.affinity[:, :-1, 1:].mT,
        "last word can stand for the span": text.affinity[:, :-1, :-1],
        "span ends the sentence": (places == places[-1]).float()[None, None],
        "log of the width": (places - places[:, None]).clamp(min=1).log()[None],
    }


def by_length(dataset: Dataset, numbers: np.ndarray) -> Iterator[np.ndarray]:
    """These sentences in groups of one length, whose tables take little memory."""
    lengths = dataset.lengths(numbers)
    for length in np.unique(lengths).tolist():
        alike, size = numbers[lengths == length], max(1, _CELLS // max(length, 10) ** 2)
        yield from np.split(alike, range(size, len(alike), size))
