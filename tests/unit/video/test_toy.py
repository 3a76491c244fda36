import random

import numpy as np
import pytest
import torch

from vidgram.example.language import WORDS, sample_derivation
from vidgram.example.scenes import draw, stage
from vidgram.video.encoders import load_encoder
from vidgram.video.settings import EncoderSettings


@pytest.mark.parametrize(
    ("kind", "words"),
    [
        ("toy-colour", WORDS["colour"]),
        ("toy-shape", WORDS["shape"]),
        ("toy-motion", "rises falls bounces shakes grows shrinks left right"),
    ],
)
def test_a_linear_probe_reads_the_word_from_held_out_scenes(kind, words, as_clips):
    encoder = load_encoder(EncoderSettings(kind=kind, frames=2))
    rng, words = random.Random(0), words.split()
    features, labels = [], []
    while len(labels) < 400:
        tree = sample_derivation(rng)
        named = [words.index(word) for word in tree.leaves() if word in words]
        figures = stage(tree, 2 * len(tree.leaves()), rng)
        if len(named) == 1 and len(figures) == 1:
            features.append(encoder(as_clips(draw(figures).reshape(-1, 2, 64, 64, 3))).mean(0).numpy())
            labels += named
    features, labels = np.array(features), np.array(labels)
    seen, targets = features[:300], np.eye(len(words))[labels[:300]]
    probe = np.linalg.solve(seen.T @ seen + 0.01 * np.eye(64), seen.T @ targets)
    accuracy = np.mean((features[300:] @ probe).argmax(1) == labels[300:])
    assert accuracy > 0.8


def test_toy_encoders_are_fixed_and_say_that_they_are_not_pretrained():
    settings = EncoderSettings(kind="toy-scene", frames=2, label="Scene")
    clips = torch.rand(3, 2, 3, 64, 64, generator=torch.Generator().manual_seed(0)) / 2
    assert torch.equal(load_encoder(settings)(clips), load_encoder(settings)(clips))
    assert settings.label == EncoderSettings(**settings.model_dump()).label == "Scene (not pretrained)"
