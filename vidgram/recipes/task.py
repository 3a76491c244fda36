"""What a run is to learn, from what, and whether a folder holds it already."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from vidgram.base.errors import InputError
from vidgram.base.swap import current
from vidgram.datasets.dataset import Dataset
from vidgram.datasets.order import even_sample
from vidgram.evaluation.treebank import spoken
from vidgram.evaluation.trees import MAX_PARSED_WORDS, Tree
from vidgram.grammar.saved import GRAMMAR, Description, read_description
from vidgram.harvest.inputs import given_trees
from vidgram.matching.settings import MatcherSettings
from vidgram.neural.compute import ComputeSettings
from vidgram.recipes.records import RUN, read_run
from vidgram.recipes.settings import RECIPES, TrainingSettings
from vidgram.text.vocabulary import Vocabulary
from vidgram.training.batches import ClipSource, short_enough, words_of
from vidgram.training.identity import Identity, digest

_WATCHED = 1000
"""The most held-out sentences that a development likelihood is measured on."""
_FEW_WORDS = 200
"""A text with no more different words keeps them all, since nearly every one is rare."""


def training_size(dataset: Dataset, settings: TrainingSettings, scale: int | None) -> int:
    """How many leading sentences are left of a scale, or of all, once some are held out."""
    scale = scale or len(dataset)
    if scale > len(dataset):
        raise InputError(f"This scale needs {scale:,} sentences, and the corpus has {len(dataset):,}.")
    return settings.without_held_out(scale)


@dataclass(frozen=True)
class Task:
    dataset: Dataset
    settings: TrainingSettings
    compute: ComputeSettings
    seed: int
    sentences: int
    language: str
    teachers: Sequence[str] = ()
    """The digests of the grammars that vote."""
    matcher: MatcherSettings | None = None
    clips: Sequence[ClipSource] = ()
    phrases: Path | None = None
    depends_on: Sequence[str] = ()

    def __post_init__(self) -> None:
        if self.start:
            if self.start.language != self.language:
                raise InputError(
                    f"{self.settings.start_from} is a grammar of '{self.start.language}', not of '{self.language}'."
                )
            if self.start.settings.family != self.settings.grammar.family:
                raise InputError(
                    f"{self.settings.start_from} is of the family {self.start.settings.family}. "
                    "Name that as grammar.family to go on training it."
                )
            object.__setattr__(self, "settings", self.settings.model_copy(update={"grammar": self.start.settings}))

    @cached_property
    def start(self) -> Description | None:
        """The saved grammar to start from. Its sizes and words are the new one's."""
        return read_description(Path(self.settings.start_from)) if self.settings.start_from else None

    @cached_property
    def vocabulary(self) -> Vocabulary:
        """Counted on the whole dataset, so that one serves every scale, unless rare words are told apart."""
        if self.start:
            return self.start.vocabulary
        dataset, grammar, counts = self.dataset, self.settings.grammar, self.dataset.counts
        if grammar.rare_count:
            # Grammars that vote must count the same sentences as the one that starts from them.
            counted = min(self.sentences, self.settings.focus.sentences)
            seen = np.bincount(dataset.tokens[: dataset.offsets[counted]]).tolist()
            counts = dict(zip(dataset.words, seen, strict=False))
        rare_count = grammar.rare_count if len(counts) > _FEW_WORDS else 0
        return Vocabulary.commonest(counts, grammar.vocabulary_size, rare_count)

    @property
    def leading(self) -> int:
        """How many leading sentences the grammar trains on, if they are short enough."""
        return min(self.sentences, self.settings.focus.sentences) if self.settings.voters() else self.sentences

    @cached_property
    def max_words(self) -> int | None:
        """The limit of `auto` only saves time, so it gives way where it would skip most of the text."""
        limit = self.settings.max_words
        if self.settings.recipe == "auto" and limit and limit == RECIPES["auto"]["max_words"]:
            return max(limit, math.ceil(np.median(self.dataset.lengths(np.arange(self.leading)))))
        return limit

    @cached_property
    def used(self) -> np.ndarray:
        """The numbers of the leading sentences that are short enough."""
        return short_enough(self.dataset, self.leading, self.max_words)

    @cached_property
    def development_trees(self) -> list[Tree]:
        path = self.settings.development.trees
        every = spoken(given_trees(Path(path))) if path else ()
        trees = [tree for tree in every if 1 < len(tree.words) <= MAX_PARSED_WORDS]
        if path and all(len(tree.words) < 3 for tree in trees):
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
            "data_digest": digest(data),
            "teachers": list(self.teachers),
        }

    def identity(self, **chosen: int) -> Identity:
        values = _deciding(self.given | {"depends_on": self.depends_on, "language": self.language})
        precision = self.compute.precision
        return Identity(values | {"precision": precision}, digest([self.given | chosen, precision]))

    def is_finished_in(self, folder: Path, replace: bool) -> bool:
        """Whether the folder holds this task's grammar. Unless `replace`, it may hold no other."""
        if not current(folder, GRAMMAR).exists():
            return False
        try:
            run = read_run(folder / RUN) | {"language": read_description(folder).language}
            precision = "auto" if self.compute.precision == "auto" else run["precision"]
            differences = self.identity().differences(_deciding(run) | {"precision": precision})
        except (InputError, FileNotFoundError):
            differences = "it is damaged, or has no record of its training"
        if differences and not replace:
            raise InputError(
                f"{folder} holds another finished grammar: {differences}. Name a new folder, or add --force."
            )
        return not differences


def _deciding(run: dict[str, Any]) -> dict[str, Any]:
    """The part of a run's record that decides its grammar."""
    settings = TrainingSettings.check(run["settings"]).deciding(matched=bool(run["matcher"]))
    kept = {key: run[key] for key in ("matcher", "seed", "sentences", "data_digest", "teachers", "language")}
    return {"settings": settings.identity(), **kept, "depends_on": list(run.get("depends_on", ()))}
