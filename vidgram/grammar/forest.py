"""The trees of a batch under the compound PCFG, from its rules."""

from concurrent.futures import ThreadPoolExecutor
from functools import cached_property

import torch
from torch import Tensor

from vidgram.grammar import likelihood, outside, viterbi
from vidgram.grammar.family import Analysis, Batch, Forest
from vidgram.grammar.inside import Chart, inside
from vidgram.grammar.rules import Rules


class CompoundForest(Forest):
    """Each chart is filled when it is first needed."""

    def __init__(self, batch: Batch, rules: Rules, kl: Tensor) -> None:
        self.batch, self.rules, self._kl = batch, rules, kl
        self._focus = None if batch.scores is None else batch.layout.pack(batch.scores)

    @cached_property
    def log_likelihood(self) -> Tensor:
        # Even where marginals need the other chart too, so that an objective of weight 0 changes no digit.
        if self.batch.on_host:
            return likelihood.log_likelihood(self.rules, self.batch.lengths, self.batch.layout, self._focus)
        return self._chart.log_likelihood

    @property
    def penalty(self) -> Tensor:
        return self._kl

    def span_marginals(self) -> Tensor:
        return self.batch.layout.unpack(self.labelled_marginals(self.batch.layout.longest).sum(1))

    def labelled_marginals(self, widest: int) -> Tensor:
        if self.rules.emissions.requires_grad:
            return self._chart.span_marginals(widest)
        return self._marginals[0][: sum(self.batch.layout.sizes[: widest - 1])]

    def labels(self) -> tuple[Tensor, Tensor]:
        layout, (spans, words) = self.batch.layout, self._marginals
        return layout.unpack(spans.argmax(1)), layout.unpack_words(words.argmax(1))

    def viterbi(self) -> list[Analysis]:
        rules = self.rules
        parts = rules.root, rules.by_parent, rules.by_sentence, rules.normaliser(), rules.emissions
        root, by_parent, by_sentence, normaliser, emissions = (
            part.detach().cpu().contiguous().numpy() for part in parts
        )
        by_parent, by_sentence = (viterbi.arrange_blocks(part, root.shape[1]) for part in (by_parent, by_sentence))

        def best(b: int, length: int) -> Analysis:
            return viterbi.viterbi(root[b], by_parent, by_sentence[b], normaliser[b], emissions[b, :length])

        with ThreadPoolExecutor(torch.get_num_threads()) as pool:
            return list(pool.map(best, range(len(root)), self.batch.lengths.tolist()))

    def is_finite(self) -> bool:
        return all(part.isfinite().all() for part in (self.rules.root, self.rules.normaliser(), self.rules.emissions))

    @cached_property
    def _chart(self) -> Chart:
        return inside(self.rules, self.batch.lengths, self.batch.layout, self._focus)

    @cached_property
    def _marginals(self) -> tuple[Tensor, Tensor]:
        """Without gradients: those of the labelled spans, (spans, N), and of the preterminals, (words, P)."""
        return outside.marginals(self.rules, self.batch.lengths, self.batch.layout, self._focus)
