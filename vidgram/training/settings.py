"""What is trained, and on which hardware."""

from typing import Any, Literal

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from vidgram.grammar.settings import GrammarSettings
from vidgram.matching.settings import MatchingSettings
from vidgram.settings import Settings

RUN_VERSION = 1
"""Of run.json, the record of a finished run."""

RECIPES: dict[str, dict[str, dict[str, Any]]] = {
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
}
"""How each recipe departs from the defaults, which are the values of the code that made the paper's tables."""


class TrainingSettings(Settings):
    recipe: Literal["released", "paper"] = "released"
    """A set of values. A value given beside it wins."""
    grammar: GrammarSettings = GrammarSettings()
    matching: MatchingSettings = MatchingSettings()
    epochs: PositiveInt = 1
    batch_size: PositiveInt = 32
    learning_rate: PositiveFloat = 0.001
    beta1: float = Field(0.75, ge=0, lt=1)
    beta2: float = Field(0.999, ge=0, lt=1)
    max_gradient_norm: PositiveFloat = 3.0

    @model_validator(mode="before")
    @classmethod
    def _apply_recipe(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        filled = dict(given)
        for group, values in RECIPES.get(str(given.get("recipe")), {}).items():
            if isinstance(own := given.get(group, {}), dict):
                filled[group] = values | own
        return filled


class ComputeSettings(Settings):
    device: Literal["auto", "cpu", "cuda"] = "auto"
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    """The type of the large matrix products. `auto` is bfloat16 where the hardware has it natively."""
    cuda_graphs: bool = True
    """On a GPU, capture each shape of step once and replay it."""
    checkpoint_every: PositiveInt = 1000
    """Steps between checkpoints."""
