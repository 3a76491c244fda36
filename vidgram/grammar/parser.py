"""Parsing with a trained grammar. It needs text only: z is the posterior's mean (equation 15)."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache, partial
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from vidgram.base.errors import InputError
from vidgram.evaluation.trees import MAX_PARSED_WORDS, Span, Tree
from vidgram.grammar import decode
from vidgram.grammar.cautions import UnknownWords
from vidgram.grammar.factored import FactoredFamily
from vidgram.grammar.family import Analysis, Batch, Family, Forest, evaluating
from vidgram.grammar.fixed import FixedGrammar
from vidgram.grammar.language_model import SentenceEmbedder
from vidgram.grammar.layout import Layout, is_lone
from vidgram.grammar.names import Names
from vidgram.grammar.probe import ProbedEncoder, stacked
from vidgram.grammar.saved import load_encoder, load_grammar
from vidgram.grammar.spelling import Spelling, doubt
from vidgram.grammar.surprisal import Prefixes
from vidgram.neural.hardware import Hardware
from vidgram.text.tokens import lower_case, respelled
from vidgram.text.vocabulary import Vocabulary, word_class

if TYPE_CHECKING:
    import pandas as pd
    from nltk import PCFG

    from vidgram.grammar.listing import Listing
    from vidgram.harvest.stream import Source

_LISTED = 0.001
"""The least probability of a rule that is listed by default."""

_REMEMBERED = 2**16
_BATCH_SENTENCES = 64
_BATCH_CELLS = 64 * 40**2
_MANY_LABELS = 512
"""A grammar with more nonterminals gets batches of fewer cells."""

log = logging.getLogger(__name__)

Result = TypeVar("Result")
Sentences = Iterable[Iterable[str]]
Words = tuple[str, ...]
_Key = tuple[tuple[int, ...], tuple[str, ...]]
"""A sentence's words, as numbers of their readings, and for a language model or an encoder as text."""
_Reading = tuple[int, str]
"""How a grammar reads a word: its id and, if its spelling counts too, its form."""


class Parser:
    """Sentences are any iterable of lists of words. Those that the grammar reads alike are worked out once."""

    shows_progress = True
    """Whether a long call draws a bar on a terminal."""
    unknown_words: UnknownWords | None = None
    """The count behind a warning to users. Training parses its own text, and keeps none."""
    names: Names | None = None
    """If set, trees have these names in place of the symbols."""
    encoder: ProbedEncoder | None = None
    """If set, its scores enter the chart. They change trees and marginals, but no sentence's probability."""

    def __init__(
        self, grammar: Family, vocabulary: Vocabulary, language: str, hardware: Hardware, decoder: str = "viterbi"
    ) -> None:
        self.grammar, self.vocabulary, self.language = grammar.to(hardware.device), vocabulary, language
        self.hardware, self.decoder = hardware, decoder
        weights = grammar.settings.language_model
        self._embedder = SentenceEmbedder(weights, hardware) if weights else None
        self._tables: _FixedTables | None = None
        self._reading = lru_cache(_REMEMBERED)(self._read)

    def __getstate__(self) -> dict[str, Any]:
        """The caches cannot be pickled, so a copy for another process starts without them."""
        return vars(self) | {"_tables": None, "_reading": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _reading=lru_cache(_REMEMBERED)(self._read))

    def parse(self, sentences: Sentences, decoder: str | None = None, *, right_edge_bonus: float = 0.0) -> list[Tree]:
        """With `viterbi` the most probable tree, and with `minimum-risk` the one with most expected correct spans.

        The default is the grammar's own decoder.
        Nonterminals are N0, N1, ... and preterminals T0, T1, .... A sentence of under 2 words has no derivation,
        and gets a flat tree without labels. So does one of over 300, with a warning.

        `right_edge_bonus`, for `minimum-risk`, is added to the marginal of each span that ends the sentence.
        A negative one goes to those that begin it.
        """
        analyse = self._decoder(decoder, right_edge_bonus)
        listed = _listed(sentences)
        return [self._named(tree) for tree in map(_tree, listed, self._for_each(listed, analyse))]

    def log_probabilities(self, sentences: Sentences) -> list[float]:
        """Equation 4's bound on log p(sentence), with z at its mean; minus infinity where there is no tree."""
        bounds = self._for_each(_listed(sentences), _bounds, is_exact=True)
        return [-np.inf if bound is None else bound for bound in bounds]

    def span_marginals(self, sentences: Sentences) -> list[np.ndarray]:
        """For a sentence of n words, (n + 1, n + 1): at [i, j], the probability that words[i:j] is a phrase.

        Phrases have two words or more. A sentence that gets a flat tree has zeros.
        """
        listed = _listed(sentences)
        found = self._for_each(listed, lambda forest: span_tables(forest, forest.span_marginals()))
        return [
            np.zeros((len(words) + 1,) * 2, np.float32) if table is None else table.copy()
            for words, table in zip(listed, found, strict=True)
        ]

    def sample(self, count: int = 1, *, seed: int | None = None, max_words: int = 39) -> list[Tree]:
        """Sentences that the grammar generates, with their trees, among those of up to `max_words` words."""
        random = np.random.default_rng(seed)
        return [self._named(self.grammar.sample(self.vocabulary.words, random, max_words)) for _ in range(count)]

    def parse_with_marginals(
        self, sentences: Sentences, decoder: str | None = None, *, right_edge_bonus: float = 0.0
    ) -> list[tuple[Tree, list[float]]]:
        """The trees of `parse`, each with the probability that each of its spans is a phrase, under any label."""
        analyse = self._decoder(decoder, right_edge_bonus)

        def work(forest: Forest) -> list[tuple[Analysis | None, list[float]]]:
            both = zip(analyse(forest), span_tables(forest, forest.span_marginals()), strict=True)
            return [((spans, tags), table[spans[:, 0], spans[:, 1]].tolist()) for (spans, tags), table in both]

        listed = _listed(sentences)
        found = (result or (None, []) for result in self._for_each(listed, work))
        return [(self._named(_tree(words, best)), sure) for words, (best, sure) in zip(listed, found, strict=True)]

    def surprisals(self, sentences: Sentences) -> list[np.ndarray]:
        """For a sentence of n words, (n + 1,): the exact bits of each word given those before it, and then of the end.

        They add up to -log2 p(sentence). Only the factored families give them.
        """
        listed = _listed(sentences)
        if self.unknown_words:
            self.unknown_words.count(listed)
        return self.prefixes.surprisals(list(map(self.encode, listed)))

    @cached_property
    def prefixes(self) -> Prefixes:
        """The tables behind `surprisals`."""
        return Prefixes(self.grammar)

    def word_table(self, source: "Source", **options: Any) -> "pd.DataFrame":
        """The rows of `vidgram parse --format words`, for a file, a folder, lines of text or lists of words.

        The options are `speakers`, `without_speakers`, `decoder`, `tokenized`, and `harvest` for a harvest's settings.
        """
        from vidgram.grammar.tables import word_frame

        return word_frame(self, source, **options)

    def phrase_table(self, source: "Source", **options: Any) -> "pd.DataFrame":
        """A row for each phrase of `vidgram parse --format jsonl`. It takes what `word_table` takes."""
        from vidgram.grammar.tables import phrase_frame

        return phrase_frame(self, source, **options)

    def rules(self, min_probability: float = _LISTED) -> "pd.DataFrame":
        """The `parent`, `left`, `right` and `probability` of each rule that is at least so probable."""
        return self._listing().rules(min_probability)

    def lexicon(self, min_probability: float = _LISTED) -> "pd.DataFrame":
        """The `tag`, `word` and `probability` of each preterminal's likeliest words."""
        return self._listing().lexicon(min_probability)

    def nltk(self, min_probability: float = _LISTED) -> "PCFG":
        """`rules` and `lexicon` as a PCFG of NLTK. With 0 it is the whole grammar, which may have millions of rules."""
        return self._listing().pcfg(min_probability)

    def encode(self, words: Words) -> tuple[int, ...]:
        """The id in the vocabulary under which the grammar reads each word."""
        return tuple(self.vocabulary.encode(map(self._spelled, words)))

    def knows(self, word: str) -> bool:
        """Whether the grammar reads the word as itself, and not as one of a class of rare words."""
        return self._spelled(word) in self.vocabulary

    def _spelled(self, word: str) -> str:
        """A treebank's words have not been through the tokenizer, whose spelling may be the one that is known."""
        return word if word in self.vocabulary else lower_case(respelled(word), self.language)

    def _listing(self) -> "Listing":
        from vidgram.grammar.listing import Listing

        return Listing(self.grammar, self.vocabulary.words, self.names)

    def _decoder(self, decoder: str | None, right_edge_bonus: float) -> Callable[[Forest], list[Analysis]]:
        decoder = decoder or self.decoder
        if right_edge_bonus and decoder != "minimum-risk":
            raise InputError("A right-edge bonus is added to marginals, so it needs the decoder minimum-risk.")
        decoders: dict[str, Callable[[Forest], list[Analysis]]] = {
            "viterbi": lambda forest: forest.viterbi(),
            "minimum-risk": partial(_minimum_risk, bonus=right_edge_bonus),
        }
        analyse = decoders.get(decoder)
        if analyse is None:
            raise InputError(f"The decoder is viterbi or minimum-risk, not {decoder!r}.")
        return analyse

    def _named(self, tree: Tree) -> Tree:
        return self.names.apply(tree) if self.names else tree

    def _warn_of(self, sentences: list[Words]) -> None:
        """Warn of many unknown words, and of each sentence that is too long to parse."""
        if self.unknown_words:
            self.unknown_words.count(sentences)
        for number, words in enumerate(sentences, 1):
            if len(words) > MAX_PARSED_WORDS:
                log.warning("Sentence %d is not parsed: it has over %d words.", number, MAX_PARSED_WORDS)

    def _read(self, word: str) -> _Reading:
        form = word_class(self._spelled(word))
        is_guessed = self.grammar.settings.spelling and doubt(self.vocabulary, form)
        return self.vocabulary.encode([form])[0], form if is_guessed else ""

    @torch.no_grad()
    def _for_each(
        self, sentences: list[Words], work: Callable[[Forest], Sequence[Result]], is_exact: bool = False
    ) -> list[Result | None]:
        """If `is_exact`, the forests have the grammar's own probabilities, without its temperature and its guesses."""
        self._warn_of(sentences)
        read = {word: self._reading(word) for word in set(chain.from_iterable(sentences))}
        readings = {reading: row for row, reading in enumerate(sorted(set(read.values())))}
        row_of = {word: readings[reading] for word, reading in read.items()}.__getitem__
        encoder = None if is_exact else self.encoder
        # A language model or an encoder tells apart words that the grammar's vocabulary does not.
        texts = (
            sentences if encoder else [tuple(map(str.lower, words)) if self._embedder else () for words in sentences]
        )
        keys = [(tuple(map(row_of, words)), text) for words, text in zip(sentences, texts, strict=True)]
        distinct = sorted(
            {key for key in keys if 1 < len(key[0]) <= MAX_PARSED_WORDS}, key=lambda key: (-len(key[0]), key)
        )
        results: dict[_Key, Result] = {}
        forest_of = self._forests(list(readings), is_exact)
        scores = encoder.span_scores([text for _, text in distinct], self.language) if encoder else iter(())
        with tqdm(total=len(distinct), unit="sentence", disable=None if self.shows_progress else True, delay=2) as bar:
            for batch in _batches(distinct, self.grammar.labels):
                forest = forest_of(self._batch(batch, list(islice(scores, len(batch)))))
                # The decoders would turn NaN into right-branching trees, which score plausibly.
                if not forest.is_finite():
                    raise InputError("This grammar's probabilities are not finite, so its training must have diverged.")
                results.update(zip(batch, work(forest), strict=True))
                bar.update(len(batch))
        return [results.get(key) for key in keys]

    def _batch(self, keys: list[_Key], tables: list[np.ndarray]) -> Batch:
        """`tables` has the encoder's scores for each sentence, or is empty."""
        device = self.hardware.device
        layout = Layout([len(rows) for rows, _ in keys], device)
        words = torch.from_numpy(np.array([rows + (0,) * (layout.longest - len(rows)) for rows, _ in keys])).to(device)
        embeddings = self._embedder([text for _, text in keys]) if self._embedder else None
        lengths = torch.tensor(layout.slots, device=device)
        scores = None
        if self.encoder and tables:
            scores = torch.from_numpy(self.encoder.weight * stacked(tables, layout.longest)).to(device)
        return Batch(layout, words, lengths, embeddings, scores, products=self.hardware.products)

    def _forests(self, readings: list[_Reading], is_exact: bool) -> Callable[[Batch], Forest]:
        """What gives the forest of a batch whose words are numbers of these readings."""
        grammar, device = self.grammar, self.hardware.device
        ids = torch.tensor([index for index, _ in readings], dtype=torch.long, device=device)

        def by_own_forward(batch: Batch) -> Forest:
            with evaluating(grammar):
                return grammar(replace(batch, words=ids[batch.words]))

        if not isinstance(grammar, FactoredFamily) or type(grammar).forward is not FactoredFamily.forward:
            return by_own_forward
        # A grammar that is in training may have changed since the last call.
        if not self._tables or any(weight.requires_grad for weight in grammar.parameters()):
            self._tables = _FixedTables(FixedGrammar(grammar), self.vocabulary)
        fixed = self._tables.grammar
        emissions = fixed.emissions(ids)
        if is_exact:
            return fixed.forests(emissions)
        guessed = {row: self._tables.spelling.emissions(form) for row, (_, form) in enumerate(readings) if form}
        if guessed:
            emissions[list(guessed)] = torch.from_numpy(np.stack(list(guessed.values()))).to(emissions)
        return fixed.forests(emissions, grammar.settings.temperature)


@dataclass
class _FixedTables:
    grammar: FixedGrammar
    vocabulary: Vocabulary

    @cached_property
    def spelling(self) -> Spelling:
        """It is worked out at the first rare word."""
        return Spelling(self.grammar, self.vocabulary)


def load_parser(folder: Path, hardware: Hardware, allow_code: bool | str = False) -> Parser:
    grammar, saved = load_grammar(folder, allow_code)
    parser = Parser(grammar, saved.vocabulary, saved.language, hardware, saved.decoder)
    parser.encoder = load_encoder(folder, saved, hardware)
    return parser


def _bounds(forest: Forest) -> list[float]:
    return (forest.log_likelihood - forest.penalty).tolist()


def _minimum_risk(forest: Forest, bonus: float) -> list[Analysis]:
    layout = forest.batch.layout
    lengths, marginals = np.array(layout.slots), forest.span_marginals().cpu().numpy()
    heaviest = decode.heaviest_trees.plain if is_lone(layout) else decode.heaviest_trees
    trees = heaviest(decode.with_edge_bonus(marginals, lengths, bonus) if bonus else marginals, lengths)
    likeliest = forest.labels()
    if likeliest is None:
        return [(spans[: length - 1], np.empty(0)) for spans, length in zip(trees, layout.slots, strict=True)]
    labels, tags = (table.cpu().numpy() for table in likeliest)
    trees = np.dstack([trees, labels[np.arange(len(trees))[:, None], trees[..., 0], trees[..., 1]]])
    return [(trees[b, : length - 1], tags[b, :length]) for b, length in enumerate(layout.slots)]


def _tree(words: Words, analysis: Analysis | None) -> Tree:
    if analysis is None:
        return Tree(words, ())
    spans = tuple(map(_span, *analysis[0].T.tolist()))
    return Tree(words, spans, tuple(map(_tag, analysis[1].tolist())) or None)


@cache
def _tag(preterminal: int) -> str:
    return f"T{preterminal}"


@lru_cache(_REMEMBERED)
def _span(start: int, end: int, nonterminal: int | None = None) -> Span:
    """Most sentences have the same few."""
    return Span(start, end, "" if nonterminal is None else f"N{nonterminal}")


def _listed(sentences: Sentences) -> list[Words]:
    """A generator can be read only once. A string would pass for a list of one-letter words."""
    listed = []
    for given in sentences:
        words = tuple(given) if isinstance(given, Iterable) and not isinstance(given, str) else None
        if words is None or not all(isinstance(word, str) for word in words):
            raise InputError('Give a list of sentences, each a list of words, such as [["chop", "the", "onion"]].')
        listed.append(words)
    return listed


def span_tables(forest: Forest, spans: Tensor) -> list[np.ndarray]:
    """A batch's table of spans, cut to the length of each sentence."""
    tables, lengths = spans.cpu().numpy(), forest.batch.layout.slots
    return [table[: length + 1, : length + 1] for table, length in zip(tables, lengths, strict=True)]


def _batches(sentences: list[_Key], labels: int) -> Iterator[list[_Key]]:
    """Cut sentences, longest first, into batches whose charts take bounded memory."""
    first, cells = 0, _BATCH_CELLS * _MANY_LABELS // max(labels, _MANY_LABELS)
    while first < len(sentences):
        size = min(_BATCH_SENTENCES, max(1, cells // len(sentences[first][0]) ** 2))
        yield sentences[first : first + size]
        first += size
