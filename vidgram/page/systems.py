"""Each system of a study in plain words, derived from its rows."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from vidgram.base.plugins import is_users
from vidgram.report.provenance import TEACHER_ALONE
from vidgram.report.results import Result

_BASELINES = {
    "right": "Every phrase runs to the end of the sentence, whatever the words: [a [b [c d]]].",
    "left": "Every phrase starts with the sentence, whatever the words: [[[a b] c] d].",
    "random": "The trees are drawn by coin tosses, whatever the words.",
    "ceiling": "The best binary trees, made from the reference trees. No system's binary trees can score higher.",
}
_DECODERS = {
    "viterbi": "It gives a sentence its likeliest tree (Viterbi).",
    "minimum-risk": "It gives a sentence the tree whose phrases are likeliest one by one (minimum risk).",
}


@dataclass(frozen=True)
class System:
    """One system on one corpus, another tool's trees, or a baseline."""

    results: Sequence[Result]
    """From the smallest scale to the largest."""

    @property
    def largest(self) -> Result:
        return self.results[-1]

    @property
    def description(self) -> str:
        if origin := self.largest.origin:
            return f"Its trees were read from a file, and nothing was trained here. Their origin: {origin.rstrip('.')}."
        if not self.largest.corpus:
            return _BASELINES.get(self.largest.system, "A baseline, which is not trained.")
        teacher = self.largest.runs[0].teacher_alone
        if teacher:
            return f"No grammar was trained. These are the best trees by the scores of {teacher}. {TEACHER_ALONE}."
        sentences = [f"{self._grammar()}, {self._training()}.", *self._course()]
        sentences.append(_DECODERS.get(self.largest.decoder, ""))
        if prior := self.largest.prior:
            sentences.append(f"Its prior on branching: {prior}.")
        return " ".join(filter(None, sentences))

    def _grammar(self) -> str:
        run = self.largest.runs[0]
        if is_users(run.family):
            return f"A grammar of the user's own family {run.family}"
        text = "A compound PCFG" if run.latent_size else "A factored PCFG" if run.family else "A PCFG"
        if run.nonterminals:
            text += f" of {run.nonterminals} phrase symbols and {run.preterminals} word symbols"
        return text + (" whose rules vary with a latent vector z for each sentence" if run.latent_size else "")

    def _training(self) -> str:
        result, run = self.largest, self.largest.runs[0]
        text = "trained"
        if run.epochs:
            text += f" for {'up to ' if run.chosen_step else ''}{run.epochs} epoch{'' if run.epochs == 1 else 's'}"
        if result.recipe:
            text += f" by the recipe “{result.recipe}”"
        if run.video_encoders:
            text += (
                f" on text and on {'matching its phrases with' if run.span_encoder else 'features of'} the video clips"
            )
        else:
            text += " on text alone"
        if result.encoders:
            text += f" ({result.encoders})"
        if run.taught_by:
            text += f", and drawn toward the trees voted for by {run.taught_by}"
        return text

    def _course(self) -> Iterator[str]:
        run = self.largest.runs[0]
        if run.start_from:
            yield f"It started from the saved grammar {run.start_from}."
        if run.objectives:
            yield f"Its loss also has the user's own {run.objectives}."
        if run.chosen_step:
            yield f"The grammar is that of step {run.chosen_step:,}, the best of those measured on {run.watched_on}."
        if run.chosen_on:
            yield f"It is not unsupervised, since F1 on {run.chosen_on} chose it."


def systems(results: Sequence[Result]) -> list[System]:
    """The trained ones first."""
    groups = defaultdict(list)
    for result in sorted(results, key=lambda result: (not result.corpus, result.is_baseline)):
        groups[result.system, result.corpus].append(result)
    return [System(sorted(group, key=lambda result: result.sentences or 0)) for group in groups.values()]
