"""A teacher that only counts: which words begin and end sentences, and which follow one another.

It treats a text and its mirror image alike, so whatever it says about direction it has read from the text.
"""

from collections.abc import Iterator

import numpy as np

from vidgram.datasets.dataset import Dataset
from vidgram.grammar.decode import tree_marginals
from vidgram.teachers.teacher import Lesson, Teacher
from vidgram.text.vocabulary import word_class

_RARE = 50
"""Words that are seen no more often stand for the unseen ones with the same last letters."""
_LETTERS = 3
_WORD_SMOOTHING, _LETTER_SMOOTHING = 10, 30
_COMMON = 1e-4
"""Words with a smaller share of the text are all about equally uncommon."""


class TextCounts:
    """Statistics of each token of a dataset's leading sentences, with the token itself left out of the counts.

    Attributes:
        begins, ends: the log of how much more often than the average word this one begins, or ends, a sentence.
        commonness: the log of its share of the text, from 0 for a rare word.
        cohesion: its pointwise mutual information with the next word of its sentence.
        direction: from 1, where phrases open with common words as in English, to -1, where they close with them.
    """

    def __init__(self, dataset: Dataset, sentences: int) -> None:
        offsets = dataset.offsets[: sentences + 1]
        forms, ids = np.unique(np.array([word_class(word) for word in dataset.words], object), return_inverse=True)
        tokens = ids[dataset.tokens[: offsets[-1]]]
        seen = np.bincount(tokens, minlength=len(forms))[tokens]
        suffixes = [
            np.unique(np.array([form[-letters:] for form in forms], object), return_inverse=True)[1][tokens]
            for letters in range(1, _LETTERS + 1)
        ]
        firsts, lasts = offsets[:-1], offsets[1:] - 1
        self.begins, self.ends = (_edge_rates(edge, tokens, seen, suffixes) for edge in (firsts, lasts))
        self.commonness = np.log1p(seen / len(tokens) / _COMMON)

        pairs = np.append(tokens[:-1] * len(forms) + tokens[1:], -1)
        pairs[lasts] = -1
        _, pair, together = np.unique(pairs, return_inverse=True, return_counts=True)
        self.cohesion = np.log(together[pair] / (seen * np.roll(seen, -1) / len(tokens) + 1))

        # Two witnesses: the edge with the commoner words, and the edge whose words are easier to foretell.
        commoner = np.log(seen[firsts]).mean() - np.log(seen[lasts]).mean()
        surer = self.begins[firsts].mean() - self.ends[lasts].mean()
        self.direction = float(np.tanh((commoner + surer) / 2))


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


class Counts(Teacher):
    """Its scores are the span marginals of a distribution over trees, and so weigh like a grammar's.

    `direction` scales what it reads about direction. The constants below were fixed on development trees of English,
    Icelandic, Japanese and Turkish together.
    """

    def __init__(self, direction: float = 1.0) -> None:
        self.direction = direction

    def span_scores(self, lesson: Lesson) -> Iterator[tuple[str, np.ndarray]]:
        counts, offsets = TextCounts(lesson.dataset, lesson.size), lesson.dataset.offsets
        lean = self.direction * counts.direction
        for sentence, number in zip(lesson.sentences, lesson.numbers.tolist(), strict=True):
            words = slice(offsets[number], offsets[number + 1])
            begins, ends, commonness = counts.begins[words], counts.ends[words], counts.commonness[words]
            cohesion = counts.cohesion[words][:-1]
            if lean >= 0:
                scores = _log_scores(begins, ends, commonness, cohesion, lean)
            else:
                scores = _log_scores(ends[::-1], begins[::-1], commonness[::-1], cohesion[::-1], -lean)[::-1, ::-1].T
            yield sentence.id, tree_marginals(np.ascontiguousarray(scores))


def _log_scores(
    begins: np.ndarray, ends: np.ndarray, commonness: np.ndarray, cohesion: np.ndarray, lean: float
) -> np.ndarray:
    """(n + 1, n + 1) by start and end, for n words in the order in which phrases open with their common words."""
    opening, closing = np.zeros((2, len(begins) + 1))
    # A phrase begins and ends as sentences do, and does not cut between words that belong together.
    opening[1:-1] = 0.5 * begins[1:] - cohesion
    closing[1:-1] = 0.5 * ends[:-1] - cohesion
    # In a language with a direction, a phrase's end says more than its start, and many phrases end with the sentence.
    opening[1:-1] -= lean * 0.6 * begins[1:]
    opening[:-1] -= lean * 0.3 * ends
    closing[1:-1] += lean * 0.6 * (ends[:-1] - commonness[:-1])
    closing[-1] = lean * 2
    places = np.arange(len(opening))
    return opening[:, None] + closing - 1.3 * np.log(np.maximum(places - places[:, None], 1))
