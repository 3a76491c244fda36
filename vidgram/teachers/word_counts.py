"""Which words begin and end sentences, which follow one another, and what that says about direction."""

import numpy as np

from vidgram.datasets.dataset import Dataset
from vidgram.text.vocabulary import word_class

_RARE = 50
"""Words that are seen no more often stand for the unseen ones with the same last letters."""
_LETTERS = 3
_WORD_SMOOTHING, _LETTER_SMOOTHING = 10, 30
_WEAK = 0.5


class TextCounts:
    """Statistics of each token of a dataset's leading sentences, with the token itself left out of the counts.

    Attributes:
        begins, ends: the log of how much more often than the average word this one begins, or ends, a sentence.
        cohesion: its pointwise mutual information with the next word of its sentence.
        direction: from 1, where phrases open with common words as in English, to -1, where they close with them.
    """

    def __init__(self, dataset: Dataset, sentences: int) -> None:
        offsets = dataset.offsets[: sentences + 1]
        spelled = dataset.tokens[: offsets[-1]]
        words = [word_class(word) for word in dataset.words[: spelled.max() + 1]]
        forms, ids = np.unique(np.array(words, object), return_inverse=True)
        tokens = ids[spelled]
        seen = np.bincount(tokens, minlength=len(forms))[tokens]
        suffixes = [
            np.unique(np.array([form[-letters:] for form in forms], object), return_inverse=True)[1][tokens]
            for letters in range(1, _LETTERS + 1)
        ]
        firsts, lasts = offsets[:-1], offsets[1:] - 1
        self.begins, self.ends = (_edge_rates(edge, tokens, seen, suffixes) for edge in (firsts, lasts))

        pairs = np.append(tokens[:-1] * len(forms) + tokens[1:], -1)
        pairs[lasts] = -1
        _, pair, together = np.unique(pairs, return_inverse=True, return_counts=True)
        self.cohesion = np.log(together[pair] / (seen * np.roll(seen, -1) / len(tokens) + 1))

        # Two witnesses: the edge with the commoner words, and the edge whose words are easier to foretell.
        commoner = np.log(seen[firsts]).mean() - np.log(seen[lasts]).mean()
        surer = self.begins[firsts].mean() - self.ends[lasts].mean()
        # A wrong direction does more harm than none, so weak evidence fades out.
        evidence = (commoner + surer) / 2
        self.direction = float(np.tanh(evidence) * -np.expm1(-((evidence / _WEAK) ** 2)))


def _edge_rates(edge: np.ndarray, tokens: np.ndarray, seen: np.ndarray, suffixes: list[np.ndarray]) -> np.ndarray:
    """A word's own rate leans on that of its last three letters, that on the last two, and so on to the average."""
    is_edge, is_rare = np.zeros(len(tokens)), (seen <= _RARE).astype(float)
    is_edge[edge] = 1

    def others(groups: np.ndarray, values: np.ndarray) -> np.ndarray:
        return np.bincount(groups, values)[groups] - values

    rate = average = is_edge.mean()
    for suffix in suffixes:
        hits, tries = others(suffix, is_edge * is_rare), others(suffix, is_rare)
        rate = (hits + _LETTER_SMOOTHING * rate) / (tries + _LETTER_SMOOTHING)
    return np.log((others(tokens, is_edge) + _WORD_SMOOTHING * rate) / (seen - 1 + _WORD_SMOOTHING) / average)
