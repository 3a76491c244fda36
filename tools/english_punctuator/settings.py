"""How the English punctuator is built. The defaults are those of the weights in the package."""

from pydantic import NonNegativeInt, PositiveFloat, PositiveInt

from vidgram.base.settings import Settings

SOURCES = (
    "farming-transcripts",
    "farming-subtitles",
    "masc",
    "movie-reviews",
    "state-of-the-union",
    "gum",
    "cooking-transcripts",
)
"""The registry's names of the speech and prose. The last two are only scored on."""


class ReaderTraining(Settings):
    base_model: str = "sentence-transformers/all-MiniLM-L12-v2"
    """A BERT with an uncased WordPiece vocabulary, by name or folder."""
    layers: PositiveInt = 4
    """How many of its lowest layers to keep."""
    vocabulary: PositiveInt = 28_000
    """How many of its subwords to keep."""
    batch_size: PositiveInt = 8
    """Windows of 128 subwords in a step."""
    steps: PositiveInt = 1700
    learning_rate: PositiveFloat = 3e-4
    """AdamW's peak rate for the pretrained layers."""
    head_learning_rate: PositiveFloat = 2e-3
    """And for the new ones."""
    seed: NonNegativeInt = 0
