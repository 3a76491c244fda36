"""Each system of a study in plain words, derived from its rows."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from vidgram.report.results import Result

_BASELINES = {
    "right": "Every phrase runs to the end of the sentence, whatever the words: [a [b [c d]]].",
    "left": "Every phrase starts with the sentence, whatever the words: [[[a b] c] d].",
    "random": "The trees are drawn by coin tosses, whatever the words.",
}
_DECODERS = {
    "viterbi": "It gives a sentence its likeliest tree (Viterbi).",
    "minimum-risk": "It gives a sentence the tree whose phrases are likeliest one by one (minimum risk).",
}


@dataclass(frozen=True)
class System:
    """One system on one corpus, or a baseline."""

    results: Sequence[Result]
    """From the smallest scale to the largest."""

    @property
    def largest(self) -> Result:
        return self.results[-1]

    @property
    def description(self) -> str:
        if not self.largest.corpus:
            return _BASELINES.get(self.largest.system, "A baseline, which is not trained.")
        sentences = [f"{self._grammar()}, {self._training()}.", _DECODERS.get(self.largest.decoder, "")]
        if prior := self.largest.prior:
            sentences.append(f"Its prior on branching: {prior}.")
        return " ".join(filter(None, sentences))

    def _grammar(self) -> str:
        run = self.largest.runs[0]
        text = "A compound PCFG" if run.latent_size else "A PCFG"
        if run.nonterminals:
            text += f" of {run.nonterminals} phrase symbols and {run.preterminals} word symbols"
        return text + (" whose rules vary with a latent vector z for each sentence" if run.latent_size else "")

    def _training(self) -> str:
        result, run = self.largest, self.largest.runs[0]
        text = "trained"
        if run.epochs:
            text += f" for {_plural(run.epochs, 'epoch')}"
        if result.recipe:
            text += f" by the recipe “{result.recipe}”"
        if result.encoders.startswith("video: "):
            text += " on text and on matching its phrases with the video clips"
        else:
            text += " on text alone"
        if result.encoders:
            text += f" ({result.encoders})"
        if run.teachers:
            text += f", and drawn toward the trees voted for by {_plural(run.teachers, 'teacher grammar')}"
        return text


def systems(results: Sequence[Result]) -> list[System]:
    """The trained ones first."""
    groups = defaultdict(list)
    for result in sorted(results, key=lambda result: not result.corpus):
        groups[result.system, result.corpus].append(result)
    return [System(sorted(group, key=lambda result: result.sentences or 0)) for group in groups.values()]


def _plural(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
