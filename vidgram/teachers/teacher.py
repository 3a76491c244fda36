"""What every teacher reads, gives and declares.

Planning a study imports the teachers to read their declarations. So their modules load torch only inside functions.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from vidgram.datasets.dataset import Dataset
from vidgram.teachers.cue_weights import choose_set, weight_sets
from vidgram.text.sentences import Sentence
from vidgram.text.vocabulary import Vocabulary

if TYPE_CHECKING:
    from vidgram.teachers.cues import Cues
    from vidgram.training.batches import ClipSource


@dataclass(frozen=True, kw_only=True)
class Lesson:
    """The sentences that a teacher is asked about, and all else that it may read."""

    dataset: Dataset
    size: int
    """So many leading sentences of the dataset may be learned from. The rest are held out."""
    numbers: np.ndarray
    """The numbers in the dataset of the sentences to score, ascending."""
    vocabulary: Vocabulary
    seed: int = 0
    language: str = "en"
    clips: Sequence["ClipSource"] = ()
    """For each of the system's encoders, `clips[e][numbers]` is (sentences, rows, width) features."""
    device: str = "cpu"
    """Where torch is to compute. It is `cuda` only for a teacher that wants a GPU."""
    precision: str = "float32"
    """The type that large matrix products may have there."""
    cuda_graphs: bool = True
    """Whether the user allows steps to be replayed as graphs on a GPU."""
    scratch: Path | None = None
    """A folder for work in progress. If the teacher is stopped, it gets the same folder for the same lesson."""
    digest: str = ""
    """A digest of the lesson and the teacher. It is stored with the scores, so that they serve no other lesson."""
    cue_weights: str | None = None
    """The name of the set of weights that `cues` has. By default it is one that never saw the lesson's language."""

    @cached_property
    def cues(self) -> "Cues":
        """The cues of the text, counted as far as the last sentence to score."""
        from vidgram.teachers.cues import Cues

        weights = weight_sets()[choose_set(self.cue_weights, self.language)]
        return Cues(self.dataset, int(self.numbers[-1]) + 1, self.vocabulary, self.seed, weights)

    @cached_property
    def sentences(self) -> list[Sentence]:
        """The sentences to score. Where a corpus repeats an id, the later ones get a suffix."""
        seen: Counter[str] = Counter()
        found: list[Sentence] = []
        for sentence in self.dataset.sentences(self.numbers):
            seen[sentence.id] += 1
            found.append(sentence if seen[sentence.id] == 1 else replace(sentence, id=f"{sentence.id}\t{len(found)}"))
        return found

    def ids(self, numbers: np.ndarray) -> list[str]:
        """The ids of the lesson's sentences that have these numbers."""
        return [self.sentences[place].id for place in self.numbers.searchsorted(numbers).tolist()]

    def tokens(self) -> Iterator[tuple[str, np.ndarray]]:
        """Each sentence's id, and its words as indices into `dataset.words`."""
        offsets = self.dataset.offsets
        for sentence, number in zip(self.sentences, self.numbers.tolist(), strict=True):
            yield sentence.id, self.dataset.tokens[offsets[number] : offsets[number + 1]]


class Teacher:
    """A subclass defines `span_scores`, and may change the declarations. Its constructor takes its `options`."""

    reads_clips: ClassVar[bool] = True
    """Whether it may read `lesson.clips`. If not, systems share its scores whatever their encoders are."""
    wants_gpu: ClassVar[bool] = False
    """Whether its job asks a cluster for a GPU, and gets that as `lesson.device`."""
    description: ClassVar[str | None] = None
    """What the page calls it, as in "trees voted for by a teacher that counts words". By default, its class."""
    prior: ClassVar[str | None] = None
    """What it knows that the text did not teach it, for the notes of tables. By default they name its class."""
    text_control: ClassVar[str | None] = None
    """For a teacher that reads clips: the kind of teacher that does the same from text alone, with the same options."""
    has_direction: ClassVar[bool] = False
    """Whether it takes the option `direction`, by which training weakens its lean to one side after a collapse."""

    def prior_in(self, language: str) -> str | None:
        """Its `prior`, given its options and the text's language. This is stored with its scores."""
        return self.prior

    def span_scores(self, lesson: Lesson) -> Iterable[tuple[str, np.ndarray]]:
        """Pairs of a sentence's id and, for its n words, an (n + 1, n + 1) table whose [i, j] scores words[i:j].

        They may come in any order. The teacher abstains on a sentence that it leaves out.
        """
        raise NotImplementedError


class MarginalTeacher(Teacher):
    """A teacher whose scores are the probabilities that spans are phrases. A subclass defines `marginals`.

    Its lesson is never held as records, so it can be of any size. `focus.prune` leaves out the spans that it doubts.
    """

    reads_clips = False

    def marginals(self, lesson: Lesson) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """All the lesson's sentences in groups of one length n: their numbers, and (sentences, n + 1, n + 1) tables."""
        raise NotImplementedError

    def span_scores(self, lesson: Lesson) -> Iterator[tuple[str, np.ndarray]]:
        for numbers, tables in self.marginals(lesson):
            yield from zip(lesson.ids(numbers), tables, strict=True)


def gives_marginals(teacher: type[Teacher]) -> bool:
    """Whether this class's scores are those of its `marginals`. A user's subclass may have changed them."""
    return teacher.span_scores is MarginalTeacher.span_scores
