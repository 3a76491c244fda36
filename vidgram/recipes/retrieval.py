"""Whether a trained matcher finds the clip of a sentence that training never saw.

A matcher is not saved with its grammar, so this is measured as training ends.
"""

import logging
import math
from dataclasses import replace

import numpy as np
import torch

from vidgram.datasets.dataset import Dataset
from vidgram.datasets.order import even_sample
from vidgram.grammar.family import evaluating
from vidgram.matching.matcher import Matcher
from vidgram.neural.hardware import Hardware
from vidgram.recipes.learner import GrammarLearner
from vidgram.recipes.records import RETRIEVAL_RANKS
from vidgram.recipes.task import Task
from vidgram.training.batches import Batcher

_MOST_SENTENCES, _MOST_CLIPS = 2000, 200

log = logging.getLogger(__name__)


@torch.no_grad()
def held_out_retrieval(learner: GrammarLearner, task: Task, hardware: Hardware) -> dict[str, float]:
    """The percentage of held-out sentences whose own clip the matcher ranks among the best 1, 5 and 10.

    A shuffled twin is asked about the true clips too. The result is empty without a matcher or two held-out clips.
    """
    model, matcher = learner.model, learner.model.matcher
    if not isinstance(matcher, Matcher):
        return {}
    clips = held_out_clips(task.dataset, task.sentences, task.max_words)
    if len(clips) < 2:
        return {}
    sentences = np.concatenate(clips)
    own_clips = np.arange(len(clips)).repeat([len(numbers) for numbers in clips])
    one_of_each = np.array([numbers[0] for numbers in clips])
    batcher = Batcher(
        task.dataset, task.vocabulary, hardware.device, padded=False, objectives=[matcher], embedder=learner.embedder
    )

    ranks = []
    with evaluating(model):
        with hardware.autocast():
            videos = matcher.video([torch.tensor(source[one_of_each]).to(hardware.device) for source in task.clips])
        for first in range(0, len(sentences), task.settings.batch_size):
            places = np.arange(first, min(first + task.settings.batch_size, len(sentences)))
            # A batch has its longest sentence first.
            places = places[(-task.dataset.lengths(sentences[places])).argsort(kind="stable")]
            batch = replace(batcher(sentences[places]), products=hardware.products)
            scores = matcher.sentence_scores(batch, model.grammar(batch), videos, *batch.prepared[0])
            ranks.append(rank_of_own(scores.cpu().numpy(), own_clips[places]))
    recalls = {name: round(100 * (np.concatenate(ranks) <= k).mean().item(), 2) for name, k in RETRIEVAL_RANKS.items()}
    log.info("Among %d held-out clips, the matcher retrieves: %s", len(clips), recalls)
    return recalls | {"retrieval_clips": len(clips), "retrieval_sentences": len(sentences)}


def rank_of_own(scores: np.ndarray, own: np.ndarray) -> np.ndarray:
    """For `scores` (sentences, clips), the rank from 1 of each sentence's `own` clip.

    A tie goes to the earlier clip, so a matcher that gives all clips one score does as well as chance.
    A score that is no number goes to the wrong clip.
    """
    own_scores = np.take_along_axis(scores, own[:, None], 1)
    is_later = np.arange(scores.shape[1]) > own[:, None]
    return (~((scores < own_scores) | ((scores == own_scores) & is_later))).sum(1)


def held_out_clips(dataset: Dataset, first_held_out: int, max_words: int | None) -> list[list[int]]:
    """For each of an even sample of the held-out clips, the numbers of its sentences. A clip is a video's interval."""
    numbers = even_sample(range(first_held_out, len(dataset)), _MOST_SENTENCES)
    if not numbers:
        return []
    last_trained, *held_out = dataset.sentences(np.array([first_held_out - 1, *numbers]))
    clips: dict[tuple, list[int]] = {}
    for number, sentence in zip(numbers, held_out, strict=True):
        # Training may end within a video, whose pictures the matcher has then seen.
        if sentence.video != last_trained.video and len(sentence.words) <= (max_words or math.inf):
            clips.setdefault((sentence.video, sentence.start, sentence.end), []).append(number)
    every = list(clips.values())
    return [every[place] for place in even_sample(range(len(every)), _MOST_CLIPS)]
