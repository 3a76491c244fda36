"""The supplement's hybrid model (appendix A.1) and its three losses."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from vidgram.grounding.attention import Comma, Tokens, contrastive_loss, softmax
from vidgram.grounding.flickr.captions import Captions, Encoded
from vidgram.grounding.mixtures import product
from vidgram.grounding.settings import AttentionSettings
from vidgram.grounding.words import padded
from vidgram.video.store import Store


class Batch(NamedTuple):
    """Captions and their images. Each mask marks what is not padding."""

    regions: Tensor
    """(batch, regions, width)"""
    region_mask: Tensor
    words: Tensor
    """(batch, pieces, size)"""
    word_mask: Tensor
    content: Tensor
    """(batch, pieces): those of nouns and adjectives."""
    with_noun: Tensor
    """(nouns,): the captions that have negative nouns."""
    noun: Tensor
    """(nouns,): the piece of each one's true noun."""
    negatives: Tensor
    """(nouns, negatives, size)"""


def regions_of(store: Store, image: str) -> Tensor:
    """(regions, 4 + width)"""
    first, count, *_ = store.videos[image]
    return torch.tensor(store.rows[first : first + count])


def make_batch(entries: Sequence[Encoded], captions: Captions, store: Store, device: torch.device) -> Batch:
    regions = padded([regions_of(store, entry.image)[:, 4:] for entry in entries], device)
    words, mask = padded([torch.tensor(captions.states[e.first : e.first + e.pieces]) for e in entries], device)
    content = torch.zeros(mask.shape, dtype=torch.bool)
    for row, entry in zip(content, entries, strict=True):
        row[entry.content] = True
    nouns = [(at, entry.noun, entry.negatives) for at, entry in enumerate(entries) if entry.noun is not None]
    with_noun, noun, rows = torch.tensor(nouns, dtype=torch.long).reshape(-1, 3).T
    negatives = torch.tensor(captions.negatives[rows.numpy()]).float()
    return Batch(*regions, words.float(), mask, *(part.to(device) for part in (content, with_noun, noun, negatives)))


class Losses(NamedTuple):
    word: Tensor
    negative_noun: Tensor
    sentence: Tensor


def _mlp(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, inputs), nn.BatchNorm1d(inputs), nn.ReLU(), nn.Linear(inputs, outputs))


def _spread(rows: Tensor, mask: Tensor) -> Tensor:
    """Put the rows of the real tokens back among the padding, which must not reach batch normalisation."""
    return rows.new_zeros(*mask.shape, rows.shape[1]).index_put((mask,), rows)


class PhraseModel(nn.Module):
    def __init__(self, settings: AttentionSettings, region_size: int, word_size: int) -> None:
        super().__init__()
        self.region_key = _mlp(region_size, settings.size)
        self.word_key, self.word_value = _mlp(word_size, settings.size), _mlp(word_size, settings.size)
        self.attention = Comma(settings)

    def attend(self, batch: Batch) -> Tensor:
        """(batch, pieces, regions): the first cross-attention of each caption over its own image."""
        vectors = _spread(self.region_key(batch.regions[batch.region_mask]), batch.region_mask)
        keys = _spread(self.word_key(batch.words[batch.word_mask]), batch.word_mask)
        return self._weights(keys[:, None], Tokens.along(0, vectors, batch.region_mask))[:, 0]

    def forward(self, batch: Batch) -> Losses:
        """A word's score for an image is its value's dot product with the regions that it attends to."""
        vectors = _spread(self.region_key(batch.regions[batch.region_mask]), batch.region_mask)
        regions = Tokens.along(0, vectors, batch.region_mask)
        # True and false nouns are normalised together, or their statistics would tell them apart.
        pieces = batch.words[batch.word_mask]
        both = torch.cat([pieces, batch.negatives.flatten(0, 1)])
        (keys, false_keys), (values, false_values) = (
            (_spread(rows[: len(pieces)], batch.word_mask), rows[len(pieces) :].unflatten(0, batch.negatives.shape[:2]))
            for rows in (self.word_key(both), self.word_value(both))
        )
        attended = self.attention(regions, Tokens.along(1, keys, batch.word_mask))

        scores = (attended.attention[0][1] * product(values[None], regions.vectors.mT)).sum(3).float()
        wrong = -scores.log_softmax(0).diagonal().T * batch.content
        word = (wrong.sum(1) / batch.content.sum(1).clamp(min=1)).sum() / batch.content.any(1).sum().clamp(min=1)

        own = Tokens.along(0, vectors[batch.with_noun], batch.region_mask[batch.with_noun])
        option_keys, option_values = (
            torch.cat([true[batch.with_noun, batch.noun, None], false], 1)[:, None]
            for true, false in ((keys, false_keys), (values, false_values))
        )
        options = (self._weights(option_keys, own) * (option_values @ own.vectors.mT)).sum(3)[:, 0].float()
        negative_noun = -F.log_softmax(options, 1)[:, 0].sum() / max(1, len(options))
        return Losses(word, negative_noun, contrastive_loss(attended.scores))

    def _weights(self, keys: Tensor, regions: Tokens) -> Tensor:
        return softmax(keys @ regions.vectors.mT * keys.shape[3] ** -0.5, regions.mask)
