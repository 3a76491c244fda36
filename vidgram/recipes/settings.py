"""What is trained: a recipe, and the values that a user lays over it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from vidgram.base.plugins import is_users, require_kind
from vidgram.base.settings import PartSettings, Settings, overlay
from vidgram.grammar.settings import FACTORED, GrammarSettings
from vidgram.matching.settings import MatchingSettings
from vidgram.recipes.retired import ADVICE, is_retired
from vidgram.teachers.settings import TEACHERS, FocusSettings, TeacherSettings
from vidgram.text.languages import usual_code

RUN_VERSION = 1
"""Of run.json, the record of a finished run."""

MAX_EPOCHS = 30
"""`min_steps` asks for no more, or a small text would be learned by heart."""

_LITTLE_TEXT, _USUAL_TEXT, _MUCH_TEXT = 25_000, 100_000, 600_000
"""In sentences. Between these, a setting moves geometrically to its value `on_little_text` or `on_much_text`."""
_MAY_VARY = {
    "grammar": dict.fromkeys(["nonterminals", "preterminals", "symbol_size", "vocabulary_size", "temperature"]),
    "focus": dict.fromkeys(["prune", "fade_to"]),
    "batch_size": None,
    "learning_rate": None,
}

DEFAULT_RECIPE = "auto"
"""Of `vidgram init` and `vidgram train`. In a config, a system has the recipe that it names, or the paper's."""


@dataclass(frozen=True)
class Recipe:
    """A named way to train."""

    values: dict[str, Any]
    """How it departs from the defaults, which are the values of the code that made the paper's tables."""
    decoder: str = "viterbi"
    """What its grammars of the compound family parse with. Any other family parses by minimum risk."""
    for_other_families: dict[str, Any] = field(default_factory=dict)
    """Laid over `values` when the user names another family than the recipe's."""
    max_words_gives_way: bool = False
    """Its `max_words` only saves time, and so rises to the median length where it would skip most of a text."""
    second_edition: dict[str, Any] = field(default_factory=dict)
    """Laid over `values` unless the settings are of edition 1, or take those `for_other_families`."""

    def is_for_other_family(self, grammar: Any) -> bool:
        """Whether these settings of a grammar, as they are written, name a family for which it has other values."""
        own = self.values.get("grammar", {}).get("family")
        return bool(self.for_other_families) and isinstance(grammar, dict) and grammar.get("family", own) != own


RECIPES = {
    # Each of the authors' two GPUs had 16 sentences of a batch, and saw none of the other's.
    "released": Recipe({}, second_edition={"edition": 2, "matching": {"group_size": 16}}),
    "paper": Recipe(
        {
            "grammar": {"initial_weights": "xavier"},
            "matching": {
                "weight": 1.0,
                "spans": "all",
                "label_weights": "normalised",
                "negatives": "one",
                "lstm_reads": "sentence",
                "mixture_weights": "span",
            },
        }
    ),
    "auto": Recipe(
        {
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
        decoder="minimum-risk",
        # Only the factored family can bear those sizes and that rate.
        for_other_families={
            "grammar": {
                "nonterminals": 30,
                "preterminals": 60,
                "symbol_size": 128,
                "latent_size": 0,
                "initial_weights": "xavier",
            },
            "learning_rate": 0.002,
        },
        max_words_gives_way=True,
        second_edition={
            "edition": 2,
            "grammar": {"symbol_norm": 3.5, "temperature": 1.4, "spelling": True},
            "batch_size": 64,
            "learning_rate": 0.03,
            "focus": {"sentences": None, "prune": 0.0005, "fade_to": 0.05},
            # The less text there is, the worse a guide its likelihood is, and the closer a grammar stays to the vote.
            "on_little_text": {
                "grammar": {"temperature": 1},
                "focus": {"prune": 0.003, "fade_to": 1},
                "learning_rate": 0.02,
            },
            "on_much_text": {
                "grammar": {"nonterminals": 128, "preterminals": 256, "vocabulary_size": 30_000},
                "focus": {"prune": 0.0002, "fade_to": 0.04},
                "batch_size": 256,
                "learning_rate": 0.025,
            },
        },
    ),
    # The settings of Liu et al. (2023) for their neural SimplePCFG of 4,096 nonterminals.
    "simple": Recipe(
        {
            "grammar": {
                "family": "simple",
                "nonterminals": 4096,
                "preterminals": 8192,
                "symbol_size": 512,
                "vocabulary_size": 10_000,
            },
            "batches": "by-length",
            "batch_size": 16,
            "learning_rate": 0.002,
        }
    ),
}
RECIPES["pretrained"] = replace(RECIPES["auto"], values=RECIPES["auto"].values | {"probe": {}})


class ProbeSettings(Settings):
    """A frozen text encoder whose attention scores spans. It teaches the trained grammar, and then parses with it."""

    encoder: str | None = None
    """A Hugging Face model, by name or folder. By default RoBERTa for English, and XLM-RoBERTa for other languages."""
    layers: tuple[PositiveInt, PositiveInt] | None = None
    """The first and the last layer whose attention is read. By default 5 and 10 of 12, or as far into another depth."""
    pretrained: bool = True
    """False is a control: the same network with random weights."""
    sentences: NonNegativeInt = 10_000
    """The size of the even sample on which the encoder teaches the grammar. With 0 the grammar stays as it is."""
    weight: PositiveFloat = 0.75
    """What the encoder's scores are multiplied by when parsing."""

    @model_validator(mode="after")
    def _layers_ascend(self) -> Self:
        if self.layers and self.layers[0] > self.layers[1]:
            raise ValueError("layers are the first and the last, in that order")
        return self

    def encoder_for(self, language: str) -> str:
        usual = "FacebookAI/roberta-base" if usual_code(language) == "en" else "FacebookAI/xlm-roberta-base"
        return self.encoder or usual

    def describe(self, language: str) -> str:
        """For the notes of a table."""
        weights = "frozen" if self.pretrained else "with random weights"
        return f"{Path(self.encoder_for(language)).name}, {weights}, under a probe taught by vidgram's English grammar"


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
    recipe: Literal["released", "paper", "auto", "pretrained", "simple"] = "released"
    """A set of values. A value given beside it wins."""
    edition: Literal[1, 2] = 1
    """Which of the recipe's sets of values. By default its latest. The first is that of vidgram 0.2."""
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
    """By name. They vote beside the recipe's own, and an entry of the same name is laid over one of those."""
    objectives: dict[str, PartSettings] = Field(default_factory=dict)
    """Losses of the user's own, by name."""
    probe: ProbeSettings | None = None
    development: DevelopmentSettings = DevelopmentSettings()
    start_from: str | None = None
    """The folder of a saved grammar or of an unfinished run, whose weights, sizes and words this one starts with."""
    on_little_text: dict[str, PositiveFloat | dict[str, PositiveFloat]] = Field(default_factory=dict)
    """Other values of settings, for 25,000 sentences or fewer. A setting that is named beside a recipe has none."""
    on_much_text: dict[str, PositiveFloat | dict[str, PositiveFloat]] = Field(default_factory=dict)
    """The same for 600,000 sentences or more."""

    @model_validator(mode="before")
    @classmethod
    def _apply_recipe(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        if is_retired(given):
            raise ValueError(ADVICE)
        recipe = RECIPES.get(str(given.get("recipe")), RECIPES["released"])
        values, is_other_family = recipe.values, recipe.is_for_other_family(given.get("grammar"))
        if is_other_family:
            values = overlay(values, recipe.for_other_families)
        if is_other_family or not recipe.second_edition:
            # A whole study may ask for the second edition, which must not make the runs that have none look new.
            given = given | {"edition": 1} if given.get("edition") == 2 else given
        elif given.get("edition") != 1:
            values = overlay(values, recipe.second_edition)
            for key in ("on_little_text", "on_much_text"):
                values[key] = {} if key in given else _not_in(values.get(key, {}), given)
        return overlay(values, {"min_steps": 0} if "epochs" in given else {}, given)

    @model_validator(mode="after")
    def _parts_exist(self) -> Self:
        for name, entry in self.teachers.items():
            require_kind(entry.kind or name, TEACHERS)
        for name, objective in self.objectives.items():
            require_kind(objective.kind or name, {})
        return self

    @model_validator(mode="after")
    def _probe_has_a_chart(self) -> Self:
        if self.probe and self.grammar.family not in FACTORED:
            raise ValueError(
                f"a probe needs a grammar of the family {' or '.join(FACTORED)}. Set it beside `recipe: pretrained`, "
                "in a study under that system's own `training`"
            )
        return self

    @model_validator(mode="after")
    def _varies_what_may_vary(self) -> Self:
        for values in (self.on_little_text, self.on_much_text):
            for key, value in values.items():
                nests = isinstance(_MAY_VARY.get(key), dict)
                if _not_in({key: value}, _MAY_VARY) or isinstance(value, dict) != nests:
                    raise ValueError(f"{key}: {value} cannot vary with the size of the text: see docs/models.md")
        if self.on_little_text or self.on_much_text:
            # Each value must be within its setting's own range.
            for size in (_LITTLE_TEXT, _MUCH_TEXT):
                self.model_validate(self.for_text_of(size).model_dump())
        return self

    @classmethod
    def recorded(cls, record: Mapping[str, Any]) -> Self:
        """The settings whose `identity` a run stored. One that it left out has its default, and not the recipe's."""
        return cls.check({**record, "edition": 1}).model_copy(update={"edition": record.get("edition", 1)})

    def for_text_of(self, sentences: int) -> Self:
        """The settings for a text of so many sentences, in which nothing is left to vary."""
        size = self.focus.taken(sentences)
        far, values = (_LITTLE_TEXT, self.on_little_text) if size < _USUAL_TEXT else (_MUCH_TEXT, self.on_much_text)
        share = min(math.log(max(size, 1) / _USUAL_TEXT) / math.log(far / _USUAL_TEXT), 1)
        return _between(self, values, share).model_copy(update={"on_little_text": {}, "on_much_text": {}})

    def identity(self, **options: Any) -> dict[str, Any]:
        """A default stays in where the recipe has another value, which would take its place when the record is read."""
        kept, every, recipe = super().identity(**options), self.model_dump(**options), RECIPES[self.recipe].values
        kept["grammar"] |= {key: every["grammar"][key] for key in recipe.get("grammar", ())}
        return kept | {key: every[key] for key in recipe if key not in kept}

    @property
    def matching_weight(self) -> float:
        return self.matching.weight

    @property
    def decoder(self) -> str:
        """What the saved grammar parses with unless it is told otherwise."""
        return RECIPES[self.recipe].decoder if self.grammar.family == "compound" else "minimum-risk"

    @property
    def max_words_gives_way(self) -> bool:
        """Whether `max_words` is the recipe's own, and may rise to the median length of the text."""
        recipe = RECIPES[self.recipe]
        return recipe.max_words_gives_way and self.max_words == recipe.values["max_words"]

    def voters(self) -> dict[str, TeacherSettings]:
        """The teachers that have a weight, by name, each with its `kind` filled in."""
        listed = self.teachers.items()
        return {name: entry.model_copy(update={"kind": entry.kind or name}) for name, entry in listed if entry.weight}

    def without_held_out(self, scale: int) -> int:
        """How many sentences of a scale are left once the held-out share is taken away."""
        return max(1, scale - math.ceil(scale * self.held_out))

    def is_limit_reached(self, scale: int) -> bool:
        """Whether a larger scale would train on the same sentences, since teachers vote on `focus.sentences` alone."""
        return bool(self.voters()) and self.without_held_out(scale) >= (self.focus.sentences or math.inf)

    def own_code(self) -> list[str]:
        """Each `module:Class` that these settings name."""
        parts = *self.voters().items(), *self.objectives.items()
        return sorted(filter(is_users, {self.grammar.family, *(entry.kind or name for name, entry in parts)}))

    def effective(self, has_matcher: bool) -> Self:
        """These settings with the default in place of each value that cannot affect the run.

        Files count by their content, which is not here, and so lose their paths.
        """
        unused: dict[str, Any] = {"start_from": self.start_from and "a grammar"}
        unused["development"] = self.development.model_copy(update={"trees": self.development.trees and "trees"})
        if not self.voters():
            unused["focus"] = FocusSettings()
        if not has_matcher:
            unused["matching"] = MatchingSettings()
        if not has_matcher and RECIPES[self.recipe].second_edition.keys() == {"edition", "matching"}:
            unused["edition"] = 1
        if not has_matcher and self.shuffled_videos and not self.own_code():
            unused["shuffled_videos"] = any(teacher.declared.reads_clips for teacher in self.voters().values())
        if self.grammar.family == "compound" and (self.grammar.language_model or not self.grammar.latent_size):
            sizes = {name: GrammarSettings.model_fields[name].default for name in ("embedding_size", "hidden_size")}
            unused["grammar"] = self.grammar.model_copy(update=sizes)
        return self.model_copy(update=unused)

    def for_teacher(self, teacher: TeacherSettings, has_clips: bool) -> dict[str, Any]:
        """The values that decide what one teacher says. Runs that agree in them, and in data and seed, share it."""
        words = [self.for_text_of(size).grammar.vocabulary_size for size in (_LITTLE_TEXT, _USUAL_TEXT, _MUCH_TEXT)]
        return ({"vocabulary_sizes": words} if len(set(words)) > 1 else {}) | {
            "kind": teacher.kind,
            "options": teacher.options,
            "held_out": self.held_out,
            "focus.sentences": self.focus.sentences,
            "max_words": self.max_words,
            "max_words_gives_way": self.max_words_gives_way,
            "grammar": self.grammar.model_dump(include={"vocabulary_size", "rare_count"}),
            "start_from": bool(self.start_from),
            "shuffled_videos": has_clips and self.shuffled_videos and teacher.declared.reads_clips,
        }

    def priors(self, stored: Mapping[str, str | None] | None = None) -> list[str]:
        """What the teachers tell the grammar about branching, for the notes of a table.

        `stored` has, by a teacher's name, the prior that its scores were made with. It wins over the declared one.
        """
        priors = ((stored or {}).get(name) or teacher.prior for name, teacher in self.voters().items())
        return list(dict.fromkeys(filter(None, priors)))


def _not_in(values: Mapping[str, Any], named: Mapping[str, Any]) -> dict[str, Any]:
    """The nested `values` less those that are `named`."""
    kept = {}
    for key, value in values.items():
        if key not in named:
            kept[key] = value
        elif isinstance(value, Mapping) and isinstance(named[key], Mapping) and _not_in(value, named[key]):
            kept[key] = _not_in(value, named[key])
    return kept


def _between(usual: Any, far: Any, share: float) -> Any:
    """A setting, or a group of them, moved geometrically by this share of the way to the values `far`."""
    if isinstance(far, Mapping):
        return usual.model_copy(update={key: _between(getattr(usual, key), far[key], share) for key in far})
    value = usual ** (1 - share) * far**share
    if isinstance(usual, float):
        return round(value, 4) if value >= 0.001 else float(f"{value:.2g}")
    # Vector instructions take 16 numbers at a time.
    return round(far) if share == 1 else usual + 16 * int((value - usual) / 16)
