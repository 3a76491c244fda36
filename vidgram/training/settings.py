"""What is trained, and on which hardware."""

from typing import Any, Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from vidgram.grammar.settings import GrammarSettings
from vidgram.matching.settings import MatchingSettings
from vidgram.settings import Settings, overlay

RUN_VERSION = 1
"""Of run.json, the record of a finished run."""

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
}
"""How each recipe departs from the defaults, which are the values of the code that made the paper's tables."""


class FocusSettings(Settings):
    teachers: NonNegativeInt = 0
    """Grammars that train on the whole scale first, and vote. With 0, the other keys do nothing."""
    sentences: PositiveInt = 100_000
    """The leading sentences on which they vote, and on which the final grammar trains."""
    strength: PositiveFloat = 3.0
    """Added to a tree's log score for each span that it shares with the vote."""
    warm_start: bool = True
    """The final grammar starts from the teacher under which the text is likeliest, and not from random weights."""
    ending_weight: NonNegativeFloat = 0.0
    """A prior on the vote, learned from the text: a span gains by how often its last word ends sentences."""
    right_edge_bonus: float = 0.0
    """A prior on the vote: spans that end a sentence gain it, and those that begin one lose half. Negative reverses."""


class TrainingSettings(Settings):
    recipe: Literal["released", "paper", "best"] = "released"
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

    @model_validator(mode="before")
    @classmethod
    def _apply_recipe(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return overlay(RECIPES.get(str(given.get("recipe")), {}), given)

    @property
    def decoder(self) -> str:
        """What the saved grammar parses with unless it is told otherwise."""
        return "minimum-risk" if self.recipe == "best" else "viterbi"

    def deciding(self, matched: bool) -> Self:
        """With the default in place of each value that cannot affect this run, which has a matcher or not."""
        unused: dict[str, Any] = {} if self.focus.teachers else {"focus": FocusSettings()}
        if not matched:
            unused |= {"matching": MatchingSettings(), "shuffled_videos": False}
        if self.grammar.language_model or not self.grammar.latent_size:
            sizes = {name: GrammarSettings.model_fields[name].default for name in ("embedding_size", "hidden_size")}
            unused["grammar"] = self.grammar.model_copy(update=sizes)
        return self.model_copy(update=unused)

    def for_teachers(self) -> Self:
        """Without what only concerns the vote, so that systems which differ in that share their teachers."""
        unfocused = {"focus": FocusSettings(sentences=self.focus.sentences), "matching": MatchingSettings()}
        return self.model_copy(update=unfocused | {"shuffled_videos": False})

    def priors(self) -> list[str]:
        """What the grammar is told about branching, for the notes of a table."""
        focus = self.focus
        told = {
            f"sentence endings at weight {focus.ending_weight:g}, learned from the text": focus.ending_weight,
            describe_bonus(focus.right_edge_bonus): focus.right_edge_bonus,
        }
        return [text for text, value in told.items() if value and focus.teachers]


def describe_bonus(bonus: float) -> str:
    return f"{'right' if bonus > 0 else 'left'}-edge bonus of {abs(bonus):g}, which is knowledge about the language"


class ComputeSettings(Settings):
    device: Literal["auto", "cpu", "cuda"] = "auto"
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    """The type of the large matrix products. `auto` is bfloat16 where the hardware has it natively."""
    cuda_graphs: bool = True
    """On a GPU, capture each shape of step once and replay it."""
    checkpoint_every: PositiveInt = 1000
    """Steps between checkpoints."""
