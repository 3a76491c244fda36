"""What every teacher reads and gives."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import torch

from vidgram.datasets.dataset import Dataset
from vidgram.teachers.cues import Cues
from vidgram.text.sentences import Sentence
from vidgram.text.vocabulary import Vocabulary
from vidgram.training.batches import ClipSource


@dataclass(frozen=True, kw_only=True)
class Lesson:
    """The sentences that a teacher is asked about, and all else that it may read."""

    dataset: Dataset
    size: int
    """So many leading sentences of the dataset may be learned from. The rest are held out."""
    numbers: np.ndarray
    """Those of the sentences to score, in the dataset, ascending."""
    vocabulary: Vocabulary
    seed: int = 0
    language: str = "en"
    clips: Sequence[ClipSource] = ()
    """For each of the system's encoders, `clips[e][numbers]` is (sentences, rows, width) features."""
    grammars: Sequence[Path] = ()
    """The folders of the grammars that were trained to vote."""
    products: torch.dtype = torch.float32
    """The type that large matrix products may have on the CPU."""

    @cached_property
    def cues(self) -> Cues:
        """Counted as far as the last sentence to score."""
        return Cues(self.dataset, int(self.numbers[-1]) + 1, self.vocabulary, self.seed)

    @cached_property
    def sentences(self) -> list[Sentence]:
        """One for each of `numbers`. Where a corpus repeats an id, the later ones get a suffix."""
        seen: Counter[str] = Counter()
        found: list[Sentence] = []
        for sentence in self.dataset.sentences(self.numbers):
            seen[sentence.id] += 1
            found.append(sentence if seen[sentence.id] == 1 else replace(sentence, id=f"{sentence.id}\t{len(found)}"))
        return found

    def ids(self, numbers: np.ndarray) -> list[str]:
        """Those of some of the lesson's sentences."""
        return [self.sentences[place].id for place in self.numbers.searchsorted(numbers).tolist()]

    def tokens(self) -> Iterator[tuple[str, np.ndarray]]:
        """Each sentence's id, and its words as indices into `dataset.words`."""
        offsets = self.dataset.offsets
        for sentence, number in zip(self.sentences, self.numbers.tolist(), strict=True):
            yield sentence.id, self.dataset.tokens[offsets[number] : offsets[number + 1]]


class Teacher:
    """A subclass defines `span_scores`. Its constructor takes its `options` as keywords."""

    def span_scores(self, lesson: Lesson) -> Iterable[tuple[str, np.ndarray]]:
        """Pairs of a sentence's id and, for its n words, an (n + 1, n + 1) table whose [i, j] scores words[i:j].

        They may come in any order. The teacher abstains on a sentence that it leaves out.
        """
        raise NotImplementedError
