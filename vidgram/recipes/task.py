"""What a run is to learn, and from what."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from vidgram.base.digests import digest_of
from vidgram.base.errors import InputError
from vidgram.base.run_files import RUN
from vidgram.datasets.dataset import Dataset
from vidgram.datasets.order import even_sample
from vidgram.evaluation.treebank import spoken
from vidgram.evaluation.trees import MAX_PARSED_WORDS, Tree
from vidgram.grammar.saved import read_description
from vidgram.grammar.settings import GrammarSettings
from vidgram.matching.settings import MatcherSettings
from vidgram.neural.compute import ComputeSettings
from vidgram.recipes.records import read_run
from vidgram.recipes.retired import is_retired
from vidgram.recipes.settings import TrainingSettings
from vidgram.recipes.start import Start, read_start
from vidgram.text.vocabulary import Vocabulary
from vidgram.training.batches import ClipSource, ShuffledClips, short_enough, words_of
from vidgram.training.identity import Identity

_WATCHED = 1000
"""The most held-out sentences that a development likelihood is measured on."""
_FEW_WORDS = 200
"""A text with no more different words keeps them all, since nearly every one is rare."""


@dataclass(frozen=True)
class Task:
    """All that a run is given: its data, settings and seed. `teach` and `train` both take one."""

    dataset: Dataset
    settings: TrainingSettings
    compute: ComputeSettings
    seed: int
    scale: int | None = None
    """The number of the dataset's leading sentences that the run has, the held-out share included. None for all."""
    language: str = "en"
    matcher: MatcherSettings | None = None
    clips: Sequence[ClipSource] = ()
    phrases: Path | None = None
    """The folder of the vectors that a frozen span encoder gave the short spans."""
    depends_on: Sequence[str] = ()
    """Digests of the code and weights that the settings only name."""

    def __post_init__(self) -> None:
        if self.scale and self.scale > len(self.dataset):
            raise InputError(f"This scale needs {self.scale:,} sentences, and the corpus has {len(self.dataset):,}.")
        object.__setattr__(self, "settings", self.settings.for_text_of(self.sentences))
        if self.start:
            if self.start.language not in (None, self.language):
                raise InputError(
                    f"{self.settings.start_from} is a grammar of '{self.start.language}', not of '{self.language}'."
                )
            if self.start.settings.family != self.settings.grammar.family:
                raise InputError(
                    f"{self.settings.start_from} is of the family {self.start.settings.family}. "
                    "Name that as grammar.family to go on training it."
                )
            self._refuse_other_scoring(self.start.settings)
            object.__setattr__(self, "settings", self.settings.model_copy(update={"grammar": self.start.settings}))

    def _refuse_other_scoring(self, kept: GrammarSettings) -> None:
        """A value that is neither the start's nor the recipe's own was asked for, and would have no effect."""
        recipe = {"recipe": self.settings.recipe, "edition": self.settings.edition}
        usual = TrainingSettings.check(recipe).for_text_of(self.settings.focus.taken(self.sentences)).grammar
        for key in ("temperature", "spelling"):
            if getattr(self.settings.grammar, key) not in (getattr(kept, key), getattr(usual, key)):
                raise InputError(
                    f"{self.settings.start_from} has grammar.{key} {getattr(kept, key)}, and a grammar keeps it. "
                    "Set that key for the run that makes the start."
                )

    @property
    def sentences(self) -> int:
        """The number of leading sentences that are not held out."""
        return self.settings.without_held_out(self.scale or len(self.dataset))

    @property
    def leading(self) -> int:
        """The number of leading sentences that the grammar trains on, if they are short enough."""
        return self.settings.focus.taken(self.sentences) if self.settings.voters() else self.sentences

    @cached_property
    def start(self) -> Start | None:
        """The weights to start from. Their sizes and words are the new grammar's."""
        return read_start(Path(self.settings.start_from)) if self.settings.start_from else None

    @cached_property
    def vocabulary(self) -> Vocabulary:
        """The grammar's words. One vocabulary of the whole dataset serves every scale, unless it has a `rare_count`."""
        if self.start and self.start.vocabulary:
            return self.start.vocabulary
        dataset, grammar, counts = self.dataset, self.settings.grammar, self.dataset.counts
        if grammar.rare_count:
            counted = self.settings.focus.taken(self.sentences)
            if self.start and self.start.counted:
                counted = min(self.start.counted, len(dataset))
            counts = dataset.leading_counts(counted)
        rare_count = grammar.rare_count if len(counts) > _FEW_WORDS else 0
        return Vocabulary.commonest(counts, grammar.vocabulary_size, rare_count)

    @cached_property
    def shown_clips(self) -> Sequence[ClipSource]:
        """The clips as the run sees them. In a shuffled control, each sentence has another's."""
        if not self.settings.shuffled_videos:
            return self.clips
        return [ShuffledClips(source, self.leading, self.seed) for source in self.clips]

    @cached_property
    def max_words(self) -> int | None:
        """The length of the longest sentence that is trained on."""
        limit = self.settings.max_words
        if limit and self.settings.max_words_gives_way:
            return max(limit, math.ceil(np.median(self.dataset.lengths(np.arange(self.leading)))))
        return limit

    @cached_property
    def used(self) -> np.ndarray:
        """The numbers of the leading sentences that are short enough."""
        return short_enough(self.dataset, self.leading, self.max_words)

    @cached_property
    def development_trees(self) -> list[Tree]:
        path = self.settings.development.trees
        if not path:
            return []
        # That module imports every reader of subtitles, whose libraries a machine that only trains may lack.
        from vidgram.harvest.inputs import given_trees

        every = spoken(given_trees(Path(path)))
        trees = [tree for tree in every if 1 < len(tree.words) <= MAX_PARSED_WORDS]
        if all(len(tree.words) < 3 for tree in trees):
            raise InputError(f"{path} has no tree of three words or more to measure F1 on.")
        return trees

    def development_sentences(self) -> Sequence[Sequence[str]]:
        """The words of the development trees, or else sentences that are held out."""
        held_out = words_of(self.dataset, even_sample(range(self.sentences, len(self.dataset)), _WATCHED))
        if not (self.development_trees or held_out):
            raise InputError("There is nothing to watch training on. Set development.trees, or a held_out share.")
        return [tree.words for tree in self.development_trees] or held_out

    @cached_property
    def given(self) -> dict[str, Any]:
        """What `run.json` says of the task."""
        data = [self.dataset.digest(self.sentences), self.vocabulary.words, [source.digest for source in self.clips]]
        data += [tree.brackets() for tree in self.development_trees] + ([self.start.digest] if self.start else [])
        return {
            "settings": self.settings.identity(),
            "matcher": self.matcher and self.matcher.identity(),
            "seed": self.seed,
            "sentences": self.sentences,
            "data_digest": digest_of(data),
            # Version 1 of the record has this key for the grammars that voted in the retired recipe.
            "teachers": [],
        }

    def identity(self) -> Identity:
        """What a checkpoint or a grammar must have been made from to be this task's."""
        values = _effective(self.given | {"depends_on": self.depends_on, "language": self.language})
        precision = self.compute.precision
        return Identity(values | {"precision": precision}, digest_of([self.given, precision]))

    def differences_from(self, folder: Path) -> str:
        """How the finished grammar in `folder` differs from this task's, as its own record tells. Empty if not."""
        try:
            run: dict[str, Any] = read_run(folder / RUN) | {"language": read_description(folder).language}
            if is_retired(run["settings"]):
                return "it is of a recipe that has been removed"
            precision = "auto" if self.compute.precision == "auto" else run["precision"]
            return self.identity().differences(_effective(run) | {"precision": precision})
        except (InputError, FileNotFoundError):
            return "it is damaged, or has no record of its training"


def _effective(run: dict[str, Any]) -> dict[str, Any]:
    """The part of a run's record that decides its grammar."""
    settings = TrainingSettings.recorded(run["settings"]).effective(has_matcher=bool(run["matcher"]))
    kept = {key: run[key] for key in ("matcher", "seed", "sentences", "data_digest", "teachers", "language")}
    return {"settings": settings.identity(), **kept, "depends_on": list(run.get("depends_on", ()))}
