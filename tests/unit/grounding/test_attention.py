import math

import pytest
import torch

from benchmarks import plain_grounding as plain
from vidgram.grounding.attention import Tokens, build_attention, contrastive_loss
from vidgram.grounding.model import Blueprint, ClipModel
from vidgram.grounding.settings import AttentionSettings
from vidgram.grounding.words import padded
from vidgram.neural.hardware import choose

SIZE = 6
DESIGNS = ["cross", "cross cross", "cross self", "cross self cross", "cross self cross self cross"]
DESIGNS += ["full", "full full", "full full full"]


def random_case(layers, **settings):
    """Clips and sentences of unequal lengths, alone and padded with large numbers that must not matter."""
    torch.manual_seed(len(layers))
    attention = build_attention(AttentionSettings(layers=layers.split(), size=SIZE, **settings)).double()
    for parameter in attention.parameters():
        torch.nn.init.normal_(parameter, std=0.4)
    sides = [[torch.randn(n, SIZE).double().requires_grad_() for n in ns] for ns in ([5, 2, 7, 7], [3, 1, 4, 2])]
    tokens = []
    for axis, items in enumerate(sides):
        vectors, mask = padded(items, "cpu")
        tokens.append(Tokens.along(axis, vectors.masked_fill(~mask[:, :, None], 50.0), mask))
    return attention, sides, tokens


@pytest.mark.parametrize("residual", [True, False])
@pytest.mark.parametrize("layers", DESIGNS)
def test_scores_loss_and_gradients_equal_those_of_each_pair_alone(layers, residual):
    attention, (clips, sentences), tokens = random_case(layers, cross_residual=residual)
    scores = attention(*tokens).scores
    expected = [torch.stack([plain.score(attention, clip, sentence) for sentence in sentences]) for clip in clips]
    torch.testing.assert_close(scores, torch.stack(expected))
    losses = contrastive_loss(scores), plain.loss(attention, clips, sentences)
    torch.testing.assert_close(*losses)
    torch.testing.assert_close(*(torch.autograd.grad(x, [*clips, *sentences, *attention.parameters()]) for x in losses))


def test_the_loss_is_ln_2_at_best_and_ln_2b_by_chance():
    assert contrastive_loss(100 * torch.eye(5)).item() == pytest.approx(math.log(2), abs=1e-5)
    assert contrastive_loss(torch.ones(5, 5)).item() == pytest.approx(math.log(10))


@pytest.mark.parametrize("scaled", [True, False])
def test_the_rollout_is_the_mean_row_of_the_three_attentions_product(scaled):
    attention, (clips, sentences), tokens = random_case("cross self cross")
    scale, regions, words = SIZE**-0.5 if scaled else 1, clips[1], sentences[3]
    first = (words @ regions.T * scale).softmax(1)
    regions, words = (regions @ words.T * scale).softmax(1) @ words, first @ regions
    change, among_words = attention.blocks["1-words"](words, words, words)
    regions = regions + attention.blocks["1-regions"](regions, regions, regions)[0]
    last = (regions @ (words + change).T * scale).softmax(1)
    expected = torch.cat([(last @ among_words @ first).mean(0), torch.zeros(5)])
    torch.testing.assert_close(attention.rollout(*tokens, scaled)[1, 3], expected)


def test_one_layers_rollout_is_the_mean_words_attention():
    attention, (clips, sentences), tokens = random_case("cross")
    torch.testing.assert_close(attention.rollout(*tokens, False)[2, 0], (sentences[0] @ clips[2].T).softmax(1).mean(0))


def test_the_sentinels_rollout_is_that_of_abnar_and_zuidema():
    attention, (clips, sentences), tokens = random_case("full full full")
    states, flow = torch.cat([attention.sentinel[None], sentences[0], clips[2]]), torch.eye(11).double()
    for block in attention.blocks:
        change, weights = block(states, states, states)
        states, flow = states + change, (weights + torch.eye(11)) / 2 @ flow
    torch.testing.assert_close(attention.rollout(*tokens, False)[2, 0], flow[0, 4:] / flow[0, 4:].sum())


@pytest.mark.parametrize("layers", ["cross self cross", "full full"])
def test_nothing_kept_for_the_backward_pass_has_a_vector_for_each_token_of_each_pair(layers):
    batch, regions, words, size = 8, 6, 5, 256
    attention, sizes = build_attention(AttentionSettings(layers=layers.split(), size=size)), []
    tokens = [
        Tokens.along(at, torch.randn(batch, n, size, requires_grad=True)) for at, n in enumerate([regions, words])
    ]
    with torch.autograd.graph.saved_tensors_hooks(lambda kept: sizes.append(kept.numel()) or kept, lambda kept: kept):
        attention(*tokens)
    assert 0 < max(sizes) < batch * batch * words * size


def test_the_papers_model_has_the_authors_number_of_new_parameters():
    blueprint = Blueprint(
        model={},
        encoder={"kind": "s3d-grid", "weights": "unread", "frames": 16},
        grid=(2, 7, 7, 1024),
        text_encoder={"kind": "mil-nce", "label": "", "weights": "unread", "dictionary": "unread"},
        language="en",
    )
    parameters = ClipModel(blueprint, choose("cpu")).parameters()
    assert sum(parameter.numel() for parameter in parameters if parameter.requires_grad) == 3_675_136
