"""How a treebank is read and split."""

from typing import Literal, Self

from pydantic import Field, PositiveInt, model_validator

from vidgram.base.settings import Settings
from vidgram.evaluation.trees import SUFFIXES

Part = Literal["dev", "test"]


class SplitSettings(Settings):
    patterns: tuple[str, ...] = Field(
        tuple(f"*{end}{packed}" for end in SUFFIXES for packed in ("", ".gz")), min_length=1
    )
    """The names of the files to read in a folder or archive."""
    word_layer: str | None = None
    """For leaves such as `{turkish=çalar}{english=plays}`: the layer that holds the word."""
    dev: PositiveInt = 1000
    """Development trees."""
    test: PositiveInt = 1000
    """Test trees."""
    min_words: int = Field(3, ge=3)
    """Of a development or test tree. A shorter sentence has no span to score."""
    max_words: PositiveInt = 40

    @model_validator(mode="after")
    def _check_lengths(self) -> Self:
        if self.min_words > self.max_words:
            raise ValueError("min_words is greater than max_words")
        return self
