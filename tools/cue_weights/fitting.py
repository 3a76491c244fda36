"""Fitting the weights of the cues, on treebanks of languages that no table of ours scores."""

import csv
import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from scipy.optimize import minimize

from tools.cue_weights.dependencies import read_conllu
from vidgram.base.files import atomic
from vidgram.datasets.dataset import Dataset, build_dataset
from vidgram.evaluation.trees import Tree
from vidgram.grammar.decode import tree_marginals
from vidgram.media.archives import open_members
from vidgram.teachers.cues import Cues, by_length, weights
from vidgram.text.sentences import Sentence
from vidgram.text.vocabulary import Vocabulary

_TREES = 1000
"""Of each treebank. The cues are counted on all its sentences."""
_PENALTY = 0.002
_NUDGE = 1e-4

log = logging.getLogger(__name__)

Example = tuple[np.ndarray, np.ndarray]
"""Sentences of one length: their cues, (sentences, n + 1, n + 1, cues), and what each span adds to the mean S-F1."""


def fit_weights(archives: Sequence[Path], output: Path) -> None:
    """Write the weights, for the cues that have one now, under which the expected S-F1 of a tree is highest."""
    names = list(weights())
    examples = [example for archive in archives for example in _examples(_trees(archive), names)]

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        f1, gradient = expected_f1(examples, point)
        return _PENALTY * point @ point - f1 / len(archives), 2 * _PENALTY * point - gradient / len(archives)

    found = minimize(loss, np.zeros(len(names)), jac=True, method="L-BFGS-B", options={"ftol": 1e-5}).x
    log.info("The expected S-F1 is %.1f.", 100 * expected_f1(examples, found)[0] / len(archives))
    with atomic(output) as partial, partial.open("w", encoding="utf-8") as file:
        rows = [(name, f"{weight:.2f}") for name, weight in zip(names, found, strict=True)]
        csv.writer(file, delimiter="\t", lineterminator="\n").writerows([("cue", "weight"), *rows])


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
        cues = Cues(dataset, len(dataset), Vocabulary.commonest(dataset.counts, 10_000, rare_count=2), seed=0)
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
