"""Unlabelled F1 of predicted trees against reference trees (section 4.2), and recall by phrase label."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from itertools import zip_longest
from typing import Any, Literal

from vidgram.errors import InputError
from vidgram.treebank import category
from vidgram.trees import Span, Tree, escape

LABELS = ("NP", "VP", "PP", "SBAR", "ADJP", "ADVP")

Convention = Literal["ptc-pcfg", "kim"]
CONVENTIONS = {
    "ptc-pcfg": "sentences with no reference span are skipped, as in the code of Zhang et al. (2022)",
    "kim": "only one-word sentences are skipped and two-word ones score 100, as in Kim et al. (2019)",
}
"""Both leave out one-word and whole-sentence spans. They differ over sentences that then have none."""


@dataclass(frozen=True, slots=True)
class Scores:
    """F1 and recall in percent, and the counts behind them."""

    convention: str
    c_f1: float
    """F1 of the span counts summed over sentences."""
    s_f1: float
    """The mean of the sentences' F1."""
    scored: int
    skipped: int
    matched_spans: int
    reference_spans: int
    predicted_spans: int
    recall: dict[str, float | None]
    """For each of LABELS, the share of its reference nodes that were predicted; None if it has none."""
    label_spans: dict[str, int]
    """For each of LABELS, the number of its reference nodes. A unary chain counts under each label."""

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)


def score(references: Iterable[Tree], predictions: Iterable[Tree], convention: str = "ptc-pcfg") -> Scores:
    """Score the trees pair by pair. Each pair must have the same words."""
    each_f1 = []
    skipped = matched_spans = reference_spans = predicted_spans = 0
    label_spans: Counter[str] = Counter()
    label_matches: Counter[str] = Counter()
    for spans in _scored_spans(references, predictions, convention):
        if spans is None:
            skipped += 1
            continue
        nodes, expected, predicted = spans
        matched = len(expected & predicted)
        each_f1.append(_f1(matched, len(expected), len(predicted)))
        matched_spans += matched
        reference_spans += len(expected)
        predicted_spans += len(predicted)
        for span in nodes:
            label = category(span.label)
            label_spans[label] += 1
            label_matches[label] += span[:2] in predicted
    if not each_f1:
        raise InputError(
            f"Nothing to score: none of the {skipped:,} reference trees has a span that is longer than a "
            "word and shorter than its sentence."
        )
    return Scores(
        convention=convention,
        c_f1=_f1(matched_spans, reference_spans, predicted_spans),
        s_f1=math.fsum(each_f1) / len(each_f1),
        scored=len(each_f1),
        skipped=skipped,
        matched_spans=matched_spans,
        reference_spans=reference_spans,
        predicted_spans=predicted_spans,
        recall={
            label: 100 * label_matches[label] / label_spans[label] if label_spans[label] else None for label in LABELS
        },
        label_spans={label: label_spans[label] for label in LABELS},
    )


def sentence_f1(references: Iterable[Tree], predictions: Iterable[Tree], convention: str = "ptc-pcfg") -> list[float]:
    """The F1 of each sentence that is scored. S-F1 is their mean."""
    scored = filter(None, _scored_spans(references, predictions, convention))
    return [_f1(len(expected & predicted), len(expected), len(predicted)) for _, expected, predicted in scored]


def _scored_spans(
    references: Iterable[Tree], predictions: Iterable[Tree], convention: str
) -> Iterator[tuple[list[Span], set[tuple[int, int]], set[tuple[int, int]]] | None]:
    """For each sentence: the reference's nodes, their distinct spans and the predicted ones; None if it is skipped."""
    if convention not in CONVENTIONS:
        raise InputError(f"{convention!r} is not a scoring convention. Choose from {', '.join(CONVENTIONS)}.")
    for reference, prediction in _pairs(references, predictions):
        length = len(reference.words)
        nodes = [span for span in reference.spans if 1 < span.end - span.start < length]
        if length < 2 or (not nodes and convention == "ptc-pcfg"):
            yield None
        else:
            predicted = {span[:2] for span in prediction.spans if 1 < span.end - span.start < length}
            yield nodes, {span[:2] for span in nodes}, predicted


def _f1(matched: int, reference: int, predicted: int) -> float:
    return 200 * matched / (reference + predicted) if reference + predicted else 100.0


def _pairs(references: Iterable[Tree], predictions: Iterable[Tree]) -> Iterator[tuple[Tree, Tree]]:
    for number, (reference, prediction) in enumerate(zip_longest(references, predictions), 1):
        if reference is None or prediction is None:
            missing, tree = ("reference", prediction) if reference is None else ("predicted", reference)
            raise InputError(
                f"Sentence {number} ({' '.join(tree.words)!r}) has no {missing} tree: there are only {number - 1}."
            )
        if reference.words != prediction.words and _written(reference) != _written(prediction):
            raise InputError(
                f"Sentence {number} has different words in the reference ({_written(reference)!r}) "
                f"and the prediction ({_written(prediction)!r})."
            )
        yield reference, prediction


def _written(tree: Tree) -> str:
    return " ".join(map(escape, tree.words))
