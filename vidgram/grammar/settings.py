"""The sizes of a grammar. The defaults are the paper's."""

from typing import Literal

from pydantic import PositiveInt

from vidgram.settings import Settings


class GrammarSettings(Settings):
    nonterminals: PositiveInt = 30
    preterminals: PositiveInt = 60
    symbol_size: PositiveInt = 256
    latent_size: PositiveInt = 64
    """The size of z."""
    embedding_size: PositiveInt = 512
    """The size of the posterior's word embeddings."""
    hidden_size: PositiveInt = 512
    """The size of each direction of the posterior's LSTM."""
    vocabulary_size: PositiveInt = 20_000
    """The commonest words keep an id of their own. All others share one more."""
    initial_weights: Literal["torch", "xavier"] = "torch"
    """`torch`: N(0, 1) symbol embeddings and torch's defaults. `xavier`: Xavier uniform for every matrix."""
