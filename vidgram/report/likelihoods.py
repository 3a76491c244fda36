"""How well each grammar predicts text, and which of these figures can be compared."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from vidgram.report.results import Estimate, Result, over_seeds


@dataclass(frozen=True)
class Fit:
    """In nats a word. A run has no figure for text that it did not measure."""

    result: Result
    held_out: Estimate | None
    training: Estimate | None

    @property
    def is_bound(self) -> bool:
        return bool(self.result.runs[0].latent_size)


def comparable_groups(results: Sequence[Result]) -> dict[str, list[Fit]]:
    """The fits that share a corpus, a vocabulary and held-out sentences, under a title that names these."""
    groups = defaultdict(list)
    for result in results:
        if result.corpus:
            columns = "held_out_nats_per_word", "nats_per_word"
            nats = over_seeds((name, run.seed, getattr(run, name)) for name in columns for run in result.runs)
            fit = Fit(result, *map(nats.get, columns))
            groups[_conditions(fit)].append(fit)
    return groups


def caveats(groups: Mapping[str, Sequence[Fit]]) -> Iterator[str]:
    """What keeps these figures from being compared. Only what applies is said."""
    fits = [fit for group in groups.values() for fit in group]
    if len(groups) > 1:
        reasons = "they predict other sentences"
        vocabularies = {(fit.result.corpus, fit.result.runs[0].vocabulary) for fit in fits}
        if len(vocabularies) > len({fit.result.corpus for fit in fits}):
            reasons = "a smaller vocabulary merges more words into one unknown word, which is easier to predict"
            reasons += ", and the sentences may differ"
        yield f"Figures of different groups cannot be compared: {reasons}."
    if any(fit.is_bound for fit in fits):
        yield (
            "≤ marks a grammar with a latent vector z. Its figure estimates an upper bound, so the true one may be "
            "lower, and a grammar with a smaller figure need not be better."
        )


def _conditions(fit: Fit) -> str:
    """The vocabulary is the corpus's commonest words, and the sentences are an even sample. Counts identify both."""
    result, run = fit.result, fit.result.runs[0]
    vocabulary = f"a vocabulary of {run.vocabulary:,} words" if run.vocabulary else f"the vocabulary of {result.label}"
    if not fit.held_out:
        sentences = "no sentence held out"
    elif run.held_out_sentences:
        sentences = f"{run.held_out_sentences:,} held-out sentences"
    else:
        sentences = f"sentences held out after the first {run.sentences or 0:,}"
    return f"{result.corpus_label}, {vocabulary}, {sentences}"
