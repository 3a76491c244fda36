"""What is trained: a recipe, and the values that a user lays over it."""

import math
from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from vidgram.base.plugins import is_users, require_kind
from vidgram.base.settings import PartSettings, Settings, overlay
from vidgram.grammar.settings import GrammarSettings
from vidgram.matching.settings import MatchingSettings
from vidgram.teachers.settings import TEACHERS, FocusSettings, TeacherSettings

RUN_VERSION = 1
"""Of run.json, the record of a finished run."""

MAX_EPOCHS = 30
"""`min_steps` asks for no more, or a small text would be learned by heart."""

DEFAULT_RECIPE = "auto"
"""Of `vidgram init` and `vidgram train`. In a config, a system has the recipe that it names, or the paper's."""

RECIPES: dict[str, dict[str, Any]] = {
    "released": {},
    "paper": {
        "grammar": {"initial_weights": "xavier"},
        "matching": {
            "weight": 1.0,
            "spans": "all",
            "label_weights": "normalised",
            "negatives": "one",
            "lstm_reads": "sentence",
            "mixture_weights": "span",
        },
    },
    "best": {
        "grammar": {"latent_size": 0, "vocabulary_size": 10_000, "initial_weights": "xavier"},
        "batches": "by-length",
        "max_words": 20,
        "focus": {"teachers": 2, "ending_weight": 0.45, "right_edge_bonus": 0.55},
    },
    "auto": {
        "grammar": {
            "family": "factored",
            "nonterminals": 96,
            "preterminals": 128,
            "symbol_size": 64,
            "vocabulary_size": 10_000,
            "rare_count": 2,
        },
        "batches": "by-length",
        "batch_size": 48,
        "max_words": 25,
        "learning_rate": 0.02,
        "decay": 0.3,
        "min_steps": 400,
        "teachers": {"panel": {}},
    },
}
"""How each recipe departs from the defaults, which are the values of the code that made the paper's tables."""

_NOT_FACTORED = {
    "grammar": {
        "nonterminals": 30,
        "preterminals": 60,
        "symbol_size": 128,
        "latent_size": 0,
        "initial_weights": "xavier",
    },
    "learning_rate": 0.002,
}
"""For another family under `auto`, whose sizes and rate only the factored one can bear."""


class DevelopmentSettings(Settings):
    """Any key that departs from its default turns the measurements on."""

    trees: str | None = None
    """Reference trees to measure F1 on, and likelihood on their words. Without them: on held-out sentences."""
    every: PositiveInt | None = None
    """Steps between measurements. By default there are ten."""
    keep: bool = False
    """Save the grammar at each measurement."""
    patience: PositiveInt | None = None
    """Stop once so many measurements have followed the best likelihood."""
    choose: Literal["last", "likelihood", "f1"] | None = None
    """Which measured grammar is the result. By default the last, and with `patience` the likeliest."""

    @model_validator(mode="after")
    def _has_trees_to_choose_on(self) -> Self:
        if self.choose == "f1" and not self.trees:
            raise ValueError("choosing by f1 needs trees")
        return self

    @property
    def is_on(self) -> bool:
        return self != DevelopmentSettings()

    @property
    def choice(self) -> str:
        return self.choose or ("likelihood" if self.patience else "last")


class TrainingSettings(Settings):
    recipe: Literal["released", "paper", "best", "auto"] = "released"
    """A set of values. A value given beside it wins."""
    grammar: GrammarSettings = GrammarSettings()
    matching: MatchingSettings = MatchingSettings()
    focus: FocusSettings = FocusSettings()
    epochs: PositiveInt = 1
    batch_size: PositiveInt = 32
    batches: Literal["random", "by-length"] = "random"
    """Sentences of one length fill their charts faster."""
    max_words: int | None = Field(None, ge=2)
    """Longer sentences of the scale are skipped. A chart's cost grows with the cube of the length."""
    held_out: float = Field(0.0, ge=0, lt=1)
    """The share of the scale that is kept out of training. Sentences beyond the scale are held out anyway."""
    shuffled_videos: bool = False
    """A control: each sentence gets the clip of a random other one."""
    learning_rate: PositiveFloat = 0.001
    beta1: float = Field(0.75, ge=0, lt=1)
    beta2: float = Field(0.999, ge=0, lt=1)
    max_gradient_norm: PositiveFloat = 3.0
    min_steps: NonNegativeInt = 0
    """A text that gives fewer steps gets more epochs, up to 30. Naming `epochs` beside a recipe turns this off."""
    decay: float = Field(0.0, ge=0, le=1)
    """Over this last share of the steps, the learning rate falls evenly to 0."""
    teachers: dict[str, TeacherSettings] = Field(default_factory=dict)
    """By name. They vote beside those that `focus` asks for, and an entry of the same name replaces one of those."""
    objectives: dict[str, PartSettings] = Field(default_factory=dict)
    """Losses of the user's own, by name."""
    development: DevelopmentSettings = DevelopmentSettings()
    start_from: str | None = None
    """The folder of a saved grammar, whose weights, sizes and words this one starts with."""

    @model_validator(mode="before")
    @classmethod
    def _apply_recipe(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        recipe, grammar = RECIPES.get(str(given.get("recipe")), {}), given.get("grammar")
        if recipe is RECIPES["auto"] and isinstance(grammar, dict) and grammar.get("family", "factored") != "factored":
            recipe = overlay(recipe, _NOT_FACTORED)
        return overlay(recipe, {"min_steps": 0} if "epochs" in given else {}, given)

    @model_validator(mode="after")
    def _parts_exist(self) -> Self:
        for name, entry in self.teachers.items():
            require_kind(entry.kind or name, TEACHERS)
            if (entry.kind or name) == "grammars" and entry.weight and not self.focus.teachers:
                raise ValueError("the teacher `grammars` needs focus.teachers, which says how many to train")
        for name, objective in self.objectives.items():
            require_kind(objective.kind or name, {})
        return self

    def identity(self, **options: Any) -> dict[str, Any]:
        """A default stays in where the recipe has another value, which would take its place when the record is read."""
        kept, every, recipe = super().identity(**options), self.model_dump(**options), RECIPES[self.recipe]
        kept["grammar"] |= {key: every["grammar"][key] for key in recipe.get("grammar", ())}
        return kept | {key: every[key] for key in recipe if key not in kept}

    @property
    def matching_weight(self) -> float:
        return self.matching.weight

    @property
    def decoder(self) -> str:
        """What the saved grammar parses with unless it is told otherwise."""
        is_papers = self.recipe in ("released", "paper") and self.grammar.family == "compound"
        return "viterbi" if is_papers else "minimum-risk"

    def voters(self) -> dict[str, TeacherSettings]:
        """The teachers that have a weight, each with its `kind`."""
        focus, voters = self.focus, {}
        if focus.teachers:
            side: dict[str, Any] = {"side": "left"} if focus.right_edge_bonus < 0 else {}
            voters = {
                "grammars": TeacherSettings(),
                "edge": TeacherSettings(weight=abs(focus.right_edge_bonus), options=side),
                "endings": TeacherSettings(weight=focus.ending_weight),
            }
        listed = (voters | self.teachers).items()
        return {name: entry.model_copy(update={"kind": entry.kind or name}) for name, entry in listed if entry.weight}

    def without_held_out(self, scale: int) -> int:
        """How many sentences of a scale are left once the held-out share is taken away."""
        return max(1, scale - math.ceil(scale * self.held_out))

    def is_limit_reached(self, scale: int) -> bool:
        """Whether a larger scale would train on the same sentences, since teachers vote on `focus.sentences` alone."""
        return bool(self.voters()) and self.without_held_out(scale) >= self.focus.sentences

    def own_code(self) -> list[str]:
        """Each `module:Class` that these settings name."""
        parts = *self.voters().items(), *self.objectives.items()
        return sorted(filter(is_users, {self.grammar.family, *(entry.kind or name for name, entry in parts)}))

    def deciding(self, matched: bool) -> Self:
        """With the default in place of each value that cannot affect this run, which has a matcher or not.

        Files count by their content, which is not here, and so lose their paths.
        """
        unused: dict[str, Any] = {"start_from": self.start_from and "a grammar"}
        unused["development"] = self.development.model_copy(update={"trees": self.development.trees and "trees"})
        if not self.focus.teachers:
            kept = self.focus.model_dump(include={"sentences", "strength", "soft"}) if self.voters() else {}
            unused["focus"] = FocusSettings(**kept)
        if not matched:
            unused["matching"] = MatchingSettings()
            may_look = self.own_code() or any(entry.kind == "pictures" for entry in self.voters().values())
            unused["shuffled_videos"] = self.shuffled_videos and bool(may_look)
        if self.grammar.family == "compound" and (self.grammar.language_model or not self.grammar.latent_size):
            sizes = {name: GrammarSettings.model_fields[name].default for name in ("embedding_size", "hidden_size")}
            unused["grammar"] = self.grammar.model_copy(update=sizes)
        return self.model_copy(update=unused)

    def for_teachers(self) -> Self:
        """Those of a grammar that votes: plain, so that systems which differ only in their vote share it."""
        plain = {"focus": FocusSettings(sentences=self.focus.sentences), "matching": MatchingSettings()}
        unused = {"teachers": {}, "objectives": {}, "development": DevelopmentSettings(), "start_from": None}
        return self.model_copy(update=plain | unused | {"shuffled_videos": False})

    def priors(self) -> list[str]:
        """What the grammar is told about branching, for the notes of a table."""
        told = []
        for entry in sorted(self.voters().values(), key=lambda entry: entry.kind == "edge"):
            if entry.kind == "endings":
                told.append(f"sentence endings at weight {entry.weight:g}, learned from the text")
            elif entry.kind == "edge":
                told.append(describe_bonus(-entry.weight if entry.options.get("side") == "left" else entry.weight))
            elif entry.kind in ("counts", "panel"):
                told.append("weighting of cues from the text, fitted on treebanks of nine other languages")
            elif is_users(str(entry.kind)):
                told.append(f"teacher of the user's own ({entry.kind}) at weight {entry.weight:g}")
        return list(dict.fromkeys(told))


def describe_bonus(bonus: float) -> str:
    return f"{'right' if bonus > 0 else 'left'}-edge bonus of {abs(bonus):g}, which is knowledge about the language"


def for_language(given: Mapping[str, Any], language: str) -> TrainingSettings:
    """The settings that a user gave, on their recipe. The edge bonus of `best` is about English and serves no other."""
    foreign = given.get("recipe") == "best" and language != "en"
    return TrainingSettings.check(overlay({"focus": {"right_edge_bonus": 0}} if foreign else {}, given))
