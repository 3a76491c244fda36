"""The networks of the compound PCFG (section 2.1)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from vidgram.evaluation.trees import Tree
from vidgram.grammar.emissions import emission_scores
from vidgram.grammar.family import Batch, Family
from vidgram.grammar.forest import CompoundForest
from vidgram.grammar.lstm import read_sentences
from vidgram.grammar.rules import Rules
from vidgram.grammar.sample import Derivation, draw, sample_tree
from vidgram.grammar.settings import GrammarSettings


@dataclass(frozen=True)
class Gaussian:
    """q(z | sentence), with independent dimensions. Both fields are (batch, latent size)."""

    mean: Tensor
    log_variance: Tensor

    def sample(self) -> Tensor:
        return self.mean + (self.log_variance / 2).exp() * torch.randn_like(self.mean)

    def kl(self) -> Tensor:
        """(batch,): the divergence from the standard normal prior, in equation 4."""
        return (self.mean.square() + self.log_variance.exp() - self.log_variance - 1).sum(1) / 2


class Posterior(nn.Module):
    """A BiLSTM over the sentence, max-pooled."""

    def __init__(self, words: int, settings: GrammarSettings) -> None:
        super().__init__()
        self.embedding = nn.Embedding(words, settings.embedding_size)
        self.lstm = nn.LSTM(settings.embedding_size, settings.hidden_size, bidirectional=True, batch_first=True)
        self.output = nn.Linear(2 * settings.hidden_size, 2 * settings.latent_size)

    def forward(self, batch: Batch) -> Gaussian:
        words, lengths, layout = batch.words, batch.lengths, batch.layout
        said = words[layout.word_sentence, layout.word_position]
        # Only the batch's distinct words are projected, and get a gradient. A GPU would have to count them first.
        distinct, reads = said.unique(return_inverse=True) if batch.on_host else (said, None)
        inputs = nn.functional.embedding(distinct, self.embedding.weight, sparse=batch.on_host)
        states = read_sentences(self.lstm, inputs, lengths, layout, batch.products, reads)
        # Repeating the last word in place of padding leaves the maximum as it is.
        positions = torch.arange(layout.longest, device=words.device).minimum(lengths[:, None] - 1)
        rows = layout.word_row(positions, torch.arange(len(words), device=words.device)[:, None])
        # As pictures one pixel high, whose pooling finds the places twenty times as fast as a CPU's `max`.
        pictures = states.detach()[rows][:, None].permute(0, 3, 1, 2)
        _, places = nn.functional.max_pool2d(pictures, (1, layout.longest), return_indices=True)
        pooled = states.gather(0, rows.gather(1, places.flatten(1)))
        return Gaussian(*self.output(pooled).chunk(2, 1))


class Residual(nn.Module):
    def __init__(self, size: int) -> None:
        super().__init__()
        self.first = nn.Linear(size, size)
        self.second = nn.Linear(size, size)

    def forward(self, inputs: Tensor) -> Tensor:
        return inputs + self.second(self.first(inputs).relu()).relu()


class SymbolNetwork(nn.Module):
    """f_s and f_t of equation 2. `output` holds the vectors u, and is applied by the caller."""

    def __init__(self, outputs: int, settings: GrammarSettings) -> None:
        super().__init__()
        self.input = nn.Linear(settings.symbol_size + settings.latent_size, settings.symbol_size)
        self.block1 = Residual(settings.symbol_size)
        self.block2 = Residual(settings.symbol_size)
        self.output = nn.Linear(settings.symbol_size, outputs)

    def forward(self, symbols: Tensor, z: Tensor, products: torch.dtype) -> Tensor:
        """(symbols, symbol size) and (batch, latent size) to (batch, symbols, symbol size)."""
        by_symbol, by_sentence = _apply_in_parts(self.input, symbols, z)
        lowered = products == torch.bfloat16
        with torch.autocast(z.device.type, torch.bfloat16, enabled=lowered, cache_enabled=False):
            return self.block2(self.block1(by_symbol + by_sentence[:, None]))


class CompoundPCFG(Family):
    """C-PCFG over `words` word ids. At the paper's size it has 23,036,259 parameters.

    `embedding_width` is that of LC-PCFG's language model.
    """

    def __init__(self, words: int, settings: GrammarSettings, embedding_width: int = 0) -> None:
        super().__init__(words, settings)
        self.labels, self.embedding_width = settings.nonterminals, embedding_width
        self.symbols = settings.nonterminals + settings.preterminals
        counts = {"root": 1, "nonterminal": settings.nonterminals, "preterminal": settings.preterminals}
        self.symbol = nn.ParameterDict(
            {kind: nn.Parameter(torch.randn(count, settings.symbol_size)) for kind, count in counts.items()}
        )
        if settings.language_model:
            self.from_embedding = nn.Linear(embedding_width, 2 * settings.latent_size)
        elif settings.latent_size:
            self.posterior = Posterior(words, settings)
        self.root = SymbolNetwork(settings.nonterminals, settings)
        self.binary = nn.Linear(settings.symbol_size + settings.latent_size, self.symbols**2)
        self.emission = SymbolNetwork(words, settings)
        if settings.initial_weights == "xavier":
            draw_xavier(self)

    def forward(self, batch: Batch) -> CompoundForest:
        """z is a sample in training mode, and otherwise the posterior's mean (equation 15)."""
        posterior = self.infer(batch)
        z = posterior.sample() if self.training else posterior.mean
        return CompoundForest(batch, self.rules(batch.words, z, batch.products), posterior.kl())

    @torch.no_grad()
    def sample(self, words: Sequence[str], random: np.random.Generator, max_words: int) -> Tree:
        def begin() -> Derivation:
            z = self.binary.bias.new_tensor(random.standard_normal((1, self.settings.latent_size)))
            root, by_parent, by_sentence = self.structure(z)
            return Derivation(
                root[0],
                lambda parent: divmod(draw((by_parent[parent] + by_sentence[0]).flatten(), random), self.symbols),
                lambda tags: self.emission.output(self.emission(self.symbol["preterminal"][tags], z, z.dtype)[0]),
            )

        return sample_tree(begin, words, random, max_words)

    def infer(self, batch: Batch) -> Gaussian:
        """q(z | sentence). LC-PCFG reads the batch's `embeddings`, and not its words."""
        if self.settings.language_model:
            return Gaussian(*self.from_embedding(batch.embeddings).chunk(2, 1))
        if self.settings.latent_size:
            return self.posterior(batch)
        nothing = self.binary.bias.new_zeros(len(batch.words), 0)
        return Gaussian(nothing, nothing)

    def structure(self, z: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The rules that need no words: `root`, `by_parent` and `by_sentence` of `Rules`."""
        root = self.root.output(self.root(self.symbol["root"], z, z.dtype)[:, 0])
        by_parent, by_sentence = _apply_in_parts(self.binary, self.symbol["nonterminal"], z)
        square = self.symbols, self.symbols
        return root.log_softmax(1), by_parent.unflatten(1, square), by_sentence.unflatten(1, square)

    def rules(self, words: Tensor, z: Tensor, products: torch.dtype) -> Rules:
        """Equation 2, for `words` (batch, length) and `z` (batch, latent size)."""
        shared = not self.settings.latent_size
        # Without z the batch is read as one long sentence, which needs one softmax over the vocabulary.
        z, strung = (z[:1], words.reshape(1, -1)) if shared else (z, words)
        root, by_parent, by_sentence = self.structure(z)
        hidden = self.emission(self.symbol["preterminal"], z, products)
        return Rules(
            root=root.expand(len(words), -1),
            by_parent=by_parent,
            by_sentence=by_sentence.expand(len(words), -1, -1),
            emissions=emission_scores(hidden, self.emission.output, strung, products).view(*words.shape, -1),
            shared=shared,
        )


def draw_xavier(grammar: Family) -> None:
    """Draw every matrix anew, from Xavier's uniform distribution."""
    for parameter in grammar.parameters():
        if parameter.dim() > 1:
            nn.init.xavier_uniform_(parameter)


def _apply_in_parts(layer: nn.Linear, symbols: Tensor, z: Tensor) -> tuple[Tensor, Tensor]:
    """layer([symbol; z]) is the sum of these two, for every pair of a symbol and a sentence."""
    if not z.shape[1]:
        return layer(symbols), z.new_zeros(len(z), layer.out_features)
    for_symbols, for_z = layer.weight.split([symbols.shape[1], z.shape[1]], 1)
    return nn.functional.linear(symbols, for_symbols, layer.bias), z @ for_z.T
