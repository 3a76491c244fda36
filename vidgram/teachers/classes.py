"""Classes of words, learned from the text alone as the states of a hidden Markov model."""

import numpy as np
import torch
from torch import Tensor

_ROWS, _COLUMNS = 200, 32
"""A step reads so many stretches of the text, of so many words each."""
_MIN_STEPS, _MAX_READINGS = 20, 30
"""A short text gets fewer steps, so that each word is read at most so many times."""


class WordClasses:
    """Class 0 is the gap between sentences, and emits nothing else. Its word is `gap`, the id after the vocabulary's.

    Attributes:
        follows: (classes, classes), the probability of the next word's class.
        emits: (words + 1, classes), the probability of each word.
        shares: (classes,), how much of the text each has.
    """

    def __init__(self, text: np.ndarray, gap: int, classes: int, steps: int, random: np.random.Generator) -> None:
        """`text` holds the ids of the sentences, with `gap` between. Learning is stepwise EM (Liang & Klein 2009)."""
        self.gap = gap
        unigram = np.bincount(text, minlength=gap + 1)[:, None] + 0.1
        self._unigram = torch.tensor(unigram / unigram.sum(), dtype=torch.float32)
        size = _ROWS * _COLUMNS
        noise = torch.tensor(random.lognormal(size=(gap + 1, classes)), dtype=torch.float32)
        pairs, words = torch.full((classes, classes), size / classes**2), self._unigram * noise * size / classes
        self._normalise(pairs, words)
        for step in range(min(steps, max(_MIN_STEPS, _MAX_READINGS * len(text) // size))):
            places = np.arange(_COLUMNS)[:, None] + random.integers(len(text), size=_ROWS)
            stretches = torch.from_numpy(text.take(places, mode="wrap")).long()
            before, after, posteriors = self._messages(stretches)
            rate = (step + 2) ** -0.5
            pairs.lerp_(self.follows * (before[:-1].flatten(0, 1).T @ after[1:].flatten(0, 1)), rate)
            words.mul_(1 - rate).index_add_(0, stretches.flatten(), posteriors.flatten(0, 1), alpha=rate)
            self._normalise(pairs, words)

    def posteriors(self, sentences: np.ndarray) -> Tensor:
        """(sentences, n) ids to (sentences, n + 2, classes): each word's class given its sentence, between two gaps."""
        framed = np.pad(sentences.T, ((1, 1), (0, 0)), constant_values=self.gap)
        return self._messages(torch.from_numpy(framed).long())[2].transpose(0, 1)

    def _normalise(self, pairs: Tensor, words: Tensor) -> None:
        pairs = pairs + 1e-3 * pairs.mean()
        self.follows, self.shares = pairs / pairs.sum(1, keepdim=True), pairs.sum(0) / pairs.sum()
        self.emits = torch.addcmul(0.01 * self._unigram, words, 1 / (words.sum(0) + 1e-20))
        self.emits[:, 0] = self.emits[self.gap] = 0
        self.emits[self.gap, 0] = 1

    def _messages(self, words: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """For (positions, rows) ids: the forward and backward messages, each with its own word, and the posteriors.

        They are scaled so that before[t, a] follows[a, b] after[t + 1, b] is the posterior of a pair of classes.
        """
        emitted = self.emits[words]
        before, beyond, expected = torch.empty_like(emitted), torch.ones_like(emitted), self.shares
        for place in range(len(words)):
            joint = expected * emitted[place]
            total = joint.sum(1, keepdim=True)
            emitted[place] /= total
            expected = torch.div(joint, total, out=before[place]) @ self.follows
        for place in range(len(words) - 1, 0, -1):
            torch.mm(emitted[place].mul_(beyond[place]), self.follows.T, out=beyond[place - 1])
        return before, emitted, before * beyond
