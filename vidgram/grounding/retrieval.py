"""Retrieval between the clips and the sentences of videos that training never saw."""

from pathlib import Path

import numpy as np
import torch

from vidgram.grounding.attention import Tokens
from vidgram.grounding.model import ClipModel
from vidgram.grounding.scores import RANKS, Scores, recalled, recalled_by_chance
from vidgram.grounding.train import held_out_sentences
from vidgram.video.clips import ROWS, Clips

MAX_CLIPS = 1000
"""Every pair passes through the attention, so the cost grows with the square."""
_BLOCK = 32


@torch.no_grad()
def score_retrieval(model: ClipModel, dataset: Path, clips: Clips, held_out: float) -> Scores:
    """A clip is a video's interval, seen in its middle row. Any of its own sentences counts as right."""
    intervals: dict[tuple, list[tuple[int, tuple[str, ...]]]] = {}
    for number, sentence in held_out_sentences(dataset, held_out):
        intervals.setdefault((sentence.video, sentence.start, sentence.end), []).append((number, sentence.words))
    # Evenly spread, so that they are of many videos.
    chosen = list(intervals.values())[:: -(-len(intervals) // MAX_CLIPS)]
    rows = np.array([own[0][0] for own in chosen])
    sentences = [words for own in chosen for _, words in own]
    right = np.eye(len(chosen), dtype=bool).repeat([len(own) for own in chosen], 1)

    with model.hardware.autocast():
        regions: list[Tokens] = [
            model.regions(clips.one(rows[at : at + _BLOCK], ROWS // 2)) for at in range(0, len(rows), _BLOCK)
        ]
        columns = []
        for at in range(0, len(sentences), _BLOCK):
            words = model.words(sentences[at : at + _BLOCK])
            columns.append(torch.cat([model.attention(block, words).scores for block in regions]))
    scores = torch.cat(columns, 1).cpu().numpy()

    values: dict[str, float] = {}
    chance: dict[str, float] = {}
    for direction, queries, answers in (("Sentence to clip", scores.T, right.T), ("Clip to sentence", scores, right)):
        headings = [f"{direction} R@{k}" for k in RANKS]
        values |= zip(headings, (100 * np.mean(list(map(recalled, queries, answers)), 0)).tolist(), strict=True)
        chance |= zip(headings, (100 * np.mean(list(map(recalled_by_chance, answers)), 0)).tolist(), strict=True)
    note = f"Among {len(chosen):,} of the {len(intervals):,} held-out clips and their {len(sentences):,} sentences."
    return Scores(values, {"Chance": chance}, [note])
