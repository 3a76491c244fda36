"""Recall and pointing accuracy of phrases, as Gupta et al. (2020) score them."""

from collections import defaultdict

import numpy as np
import torch

from vidgram.base.errors import InputError
from vidgram.grounding.flickr.captions import Captions
from vidgram.grounding.flickr.model import PhraseModel, make_batch, regions_of
from vidgram.grounding.interactions import FIXED_POINTS
from vidgram.grounding.scores import RANKS, Scores, recalled, recalled_by_chance
from vidgram.video.store import Store

POINTING = "Pointing"
_HEADINGS = (*(f"R@{k}" for k in RANKS), POINTING)
_BATCH = 100


def overlaps(regions: np.ndarray, gold: np.ndarray) -> np.ndarray:
    """Which regions have an IoU of 0.5 or more with any gold box. A box includes its last row and column."""

    def area(low: np.ndarray, high: np.ndarray) -> np.ndarray:
        return (high - low + 1).clip(0).prod(-1)

    low, high = regions[:, None, :2], regions[:, None, 2:]
    shared = area(np.maximum(low, gold[:, :2]), np.minimum(high, gold[:, 2:]))
    union = area(low, high) + area(gold[:, :2], gold[:, 2:]) - shared
    return np.asarray(np.any(2 * shared >= union, axis=1))


def inside(points: np.ndarray, gold: np.ndarray) -> np.ndarray:
    """Which points lie strictly inside any gold box."""
    within = (gold[:, :2] < points[:, None]) & (points[:, None] < gold[:, 2:])
    return np.asarray(np.any(np.all(within, axis=2), axis=1))


@torch.no_grad()
def score_phrases(model: PhraseModel, captions: Captions, store: Store, split: str) -> Scores:
    """A phrase's score for a region is the greatest attention that any of its pieces pays it."""
    entries, device = captions.splits[split], next(model.parameters()).device
    outcomes: dict[str, list] = defaultdict(list)
    for at in range(0, len(entries), _BATCH):
        attention = model.attend(make_batch(entries[at : at + _BATCH], captions, store, device)).cpu().numpy()
        for entry, weights in zip(entries[at : at + _BATCH], attention, strict=True):
            regions = regions_of(store, entry.image)[:, :4].double().numpy()
            for start, end, boxes in (phrase for phrase in entry.phrases if phrase[2] and phrase[0] < phrase[1]):
                gold, scores = np.array(boxes), weights[start:end, : len(regions)].max(0)
                right, centred = overlaps(regions, gold), inside((regions[:, :2] + regions[:, 2:]) / 2, gold)
                outcomes["model"].append([*recalled(scores, right), centred[scores.argmax()]])
                outcomes["A random region"].append([*recalled_by_chance(right), centred.mean()])
                for label, point in FIXED_POINTS.items():
                    outcomes[label].append(inside(np.array([point]) * entry.size, gold))
    if not outcomes:
        raise InputError(f"No phrase of the {split} images has a box.")
    means = {label: (100 * np.mean(rows, 0)).tolist() for label, rows in outcomes.items()}
    named = {label: dict(zip(_HEADINGS[-len(values) :], values, strict=True)) for label, values in means.items()}
    scored, total = len(outcomes["model"]), sum(len(entry.phrases) for entry in entries)
    return Scores(
        named.pop("model"), named, [f"{scored:,} {split} phrases; left out {total - scored:,} without a box."]
    )
