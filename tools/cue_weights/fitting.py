"""Fitting the weights of the cues, on treebanks of languages that no table of ours scores."""

import csv
import logging
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from scipy.optimize import minimize

from tools.cue_weights.dependencies import read_conllu
from vidgram.base.files import atomic
from vidgram.datasets.dataset import Dataset, build_dataset
from vidgram.evaluation.trees import Tree
from vidgram.grammar.decode import heaviest_tree, tree_marginals
from vidgram.media.archives import open_members
from vidgram.teachers.cue_weights import ALL, SIGNS, UNFITTED, weight_sets, without
from vidgram.teachers.cues import Cues, by_length
from vidgram.text.sentences import Sentence
from vidgram.text.vocabulary import Vocabulary

_TREES = 1000
"""Of each treebank. The cues are counted on all its sentences."""
_PENALTY = 0.002
_NUDGE = 1e-4
_TOLERANCE, _WARM_TOLERANCE = 1e-5, 1e-8
"""A fit that starts from the weights of all the languages must go on until it has forgotten the one that it lacks."""
_BY_RULE = {
    # A phrase ends where a sentence could.
    "last word ends sentences": 1.0,
    "last class ends sentences": 1.0,
    # It does not end between words that belong together.
    "last class foretells the next": -1.0,
    "next word follows the last": -1.0,
    "next class follows the last": -1.0,
    # Trees lean to the side that was read from the text.
    "~span ends the sentence": 1.0,
}
"""The set `unfitted`. A cue about which these three rules say nothing has no weight."""

log = logging.getLogger(__name__)

Example = tuple[np.ndarray, np.ndarray]
"""Sentences of one length: their cues, (sentences, n + 1, n + 1, cues), and what each span adds to the mean S-F1."""


def fit_weights(archives: Mapping[str, Path], output: Path) -> None:
    """Write every set of weights, for the cues that have one now, and log how each scores on each treebank.

    `archives` has two treebanks or more, by the codes of their languages.
    """
    names = list(weight_sets()[ALL])
    treebanks = {code: list(_examples(_trees(archive), names)) for code, archive in archives.items()}
    sets = {ALL: _fit(list(treebanks.values()), np.zeros(len(names)), _TOLERANCE)}
    for code in treebanks:
        others = [examples for other, examples in treebanks.items() if other != code]
        sets[without(code)] = _fit(others, sets[ALL], _WARM_TOLERANCE)
    sets[SIGNS] = np.sign(sets[ALL])
    sets[UNFITTED] = np.array([_BY_RULE.get(name, 0.0) for name in names])
    with atomic(output) as partial, partial.open("w", encoding="utf-8") as file:
        rows = [(name, *(f"{point[row]:.2f}" for point in sets.values())) for row, name in enumerate(names)]
        csv.writer(file, delimiter="\t", lineterminator="\n").writerows([("cue", *sets), *rows])
    for code, examples in treebanks.items():
        shown = ALL, without(code), SIGNS, UNFITTED
        scores = (f"{100 * decoded_f1(examples, sets[name]):.1f} with {name}" for name in shown)
        log.info("On %s, the cues' own trees have an S-F1 of %s.", code, ", ".join(scores))


def _fit(treebanks: Sequence[Sequence[Example]], start: np.ndarray, tolerance: float) -> np.ndarray:
    """The weights, to two decimals, under which the expected S-F1 of a tree is highest."""
    examples = list(chain.from_iterable(treebanks))

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        f1, gradient = expected_f1(examples, point)
        return _PENALTY * point @ point - f1 / len(treebanks), 2 * _PENALTY * point - gradient / len(treebanks)

    return minimize(loss, start, jac=True, method="L-BFGS-B", options={"ftol": tolerance}).x.round(2)


def decoded_f1(examples: Sequence[Example], point: np.ndarray) -> float:
    """The S-F1 of a treebank's trees of minimum risk under these weights, which are those of the teacher `counts`."""
    total = 0.0
    for cues, gains in examples:
        for scores, gain in zip(cues @ point, gains, strict=True):
            starts, ends = heaviest_tree(tree_marginals(scores)).T
            total += gain[starts, ends].sum()
    return total


def expected_f1(examples: Sequence[Example], point: np.ndarray) -> tuple[float, np.ndarray]:
    """With its gradient. Marginals have a symmetric Jacobian, so one nudge of the scores along the gains gives it."""
    total, gradient = 0.0, np.zeros(len(point))
    for cues, gains in examples:
        scores, size = cues @ point, _NUDGE / gains.max()
        marginals, nudged = (np.stack(list(map(tree_marginals, tables))) for tables in (scores, scores + size * gains))
        total += np.vdot(marginals, gains)
        gradient += np.tensordot((nudged - marginals) / size, cues, 3)
    return total, gradient


def _trees(archive: Path) -> list[Tree]:
    with open_members(archive, ["*.conllu"]) as members:
        return [tree for _, file in members for tree in read_conllu(file.read().decode().splitlines())]


def _examples(trees: Sequence[Tree], names: Sequence[str]) -> Iterator[Example]:
    with TemporaryDirectory() as scratch:
        sentences = (Sentence(str(place), str(place), None, None, tree.words) for place, tree in enumerate(trees))
        build_dataset(sentences, Path(scratch, "dataset"))
        dataset = Dataset(Path(scratch, "dataset"))
        cues = Cues(
            dataset, len(dataset), Vocabulary.commonest(dataset.counts, 10_000, rare_count=2), seed=0, weights={}
        )
        ordered = [trees[int(sentence.id)] for sentence in dataset.sentences(np.arange(len(dataset)))]
        phrases = [{span[:2] for span in tree.spans} - {(0, len(tree.words))} for tree in ordered]
        chosen = np.flatnonzero(list(map(bool, phrases)))[:_TREES]
        for numbers in by_length(dataset, chosen):
            tables = cues.tables(numbers)
            stacked = torch.stack(torch.broadcast_tensors(*(tables[name] for name in names)), 3).numpy()
            gains, guessed = np.zeros(stacked.shape[:3]), stacked.shape[1] - 3
            for gain, number in zip(gains, numbers.tolist(), strict=True):
                gain[tuple(zip(*phrases[number], strict=True))] = 2 / (len(phrases[number]) + guessed) / len(chosen)
            yield stacked, gains
