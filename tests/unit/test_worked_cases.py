"""What `test_oracles.py` covers, on cases that are small enough to work out by hand. These never skip.

Beside them, `grammar/test_charts.py` compares the chart and Viterbi with an enumeration of all trees, and
`matching/test_matcher.py` compares the matching loss and its gradients with a plain loop over spans.
"""

from dataclasses import replace
from math import log, sqrt

import pytest
import torch
from torch.distributions import Normal, kl_divergence
from torch.testing import assert_close

from benchmarks import plain_grammar as plain
from tests.models import MMC, PTC, SMALL, WORDS, gradients, make_batch, small_grammar, small_matcher
from vidgram.grammar.parser import Parser
from vidgram.matching.matcher import GatedMixture
from vidgram.neural.hardware import choose
from vidgram.text.vocabulary import Vocabulary
from vidgram.training.step import Model

N, P, V = SMALL.nonterminals, SMALL.preterminals, len(WORDS)
PRECISIONS = pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float64, 1e-9), (torch.float32, 1e-4)])


def agree(ours, expected, tolerance=1e-9):
    assert_close(ours, torch.as_tensor(expected, dtype=ours.dtype), atol=tolerance, rtol=0)


@torch.no_grad()
def blank(module):
    """With all its weights zero, a layer gives its bias, and a softmax over zeros is uniform."""
    for parameter in module.parameters():
        parameter.zero_()
    return module


@torch.no_grad()
def leaning_right():
    """Each nonterminal rewrites as (word, N2) with probability 1/2, as (N1, word) with 1/4, and else as two words.

    All words and roots are equally likely. So `a b c` has two shapes: (a (b c)) with probability
    1/2 * 1/4 / V^3, and ((a b) c) with half of that.
    """
    grammar = blank(small_grammar())
    rules = torch.full((N + P, N + P), -60.0, dtype=torch.float64)
    rules[N, 2], rules[1, N], rules[N, N] = log(1 / 2), log(1 / 4), log(1 / 4)
    grammar.binary.bias.copy_(rules.flatten())
    return grammar


def sentences(lengths, slots=None, **matching):
    words = torch.arange(len(lengths) * (slots or lengths)[0]).view(len(lengths), -1) % V
    return make_batch(words, lengths, slots, **matching)


@PRECISIONS
@pytest.mark.parametrize("slots", [None, [6] * 3], ids=["tight", "padded"])
def test_likelihood_and_marginals(dtype, tolerance, slots):
    batch = sentences([5, 3, 2], slots)
    grammar = leaning_right().to(dtype)
    # n words take n - 2 rules that cut a word off either end, and one last rule.
    expected = [(n - 2) * log(3 / 4) + log(1 / 4) - n * log(V) for n in (5, 3, 2)]
    agree(-Model(grammar)(batch, dtype).reconstruction, expected, tolerance)

    forest = grammar(replace(batch, products=dtype))
    marginals = batch.layout.unpack(forest.labelled_marginals(batch.layout.longest))
    agree(marginals[1, 1, 3], [0, 0, 2 / 3, 0], tolerance)
    agree(marginals[1, 0, 2], [0, 1 / 3, 0, 0], tolerance)
    agree(marginals[1, 0, 3], [1 / N] * N, tolerance)
    # To reach the middle three of five words, one word is cut off each end, in either order.
    agree(marginals[0, 1, 4], [0, 2 / 9, 2 / 9, 0], tolerance)


@pytest.mark.parametrize("form", ["fast", "plain"])
def test_a_rules_gradient_is_its_expected_count_less_its_share_of_all_counts(form):
    grammar, batch = leaning_right(), sentences([3])
    if form == "fast":
        likelihood = -Model(grammar)(batch, torch.float64).reconstruction
    else:
        z = plain.posterior(grammar, batch.words, batch.lengths).mean
        likelihood = plain.log_likelihood(grammar, batch.words, batch.lengths, z)
    found = gradients(likelihood.sum(), grammar)

    rules = torch.zeros(N + P, N + P, dtype=torch.float64)
    rules[N, 2], rules[1, N], rules[N, N] = 2 / 3 - 2 * 1 / 2, 1 / 3 - 2 * 1 / 4, 1 - 2 * 1 / 4
    agree(found["binary.bias"], rules.flatten())
    agree(found["emission.output.bias"], [(word < 3) - 3 / V for word in range(V)])


def test_the_posterior_is_a_pooled_lstm_and_its_divergence_is_a_gaussians():
    grammar, batch = small_grammar(), sentences([5, 3, 2])
    posterior = grammar.posterior(replace(batch, products=torch.float64))
    network = grammar.posterior
    for b, length in enumerate(batch.lengths.tolist()):
        states, _ = network.lstm(network.embedding(batch.words[b, :length]))
        mean, log_variance = network.output(states.amax(0)).chunk(2)
        assert_close((posterior.mean[b], posterior.log_variance[b]), (mean, log_variance))
        assert_close(posterior.kl()[b], kl_divergence(Normal(mean, (log_variance / 2).exp()), Normal(0, 1)).sum())


def test_viterbi_takes_the_likeliest_rule_at_each_span():
    parser = Parser(leaning_right().float(), Vocabulary(WORDS), "en", choose("cpu", "float32"))
    (tree,) = parser.parse([WORDS[1:6]], decoder="viterbi")
    below_the_root = {(start, end, label[1:]) for start, end, label in tree.spans if start or end < 5}
    assert below_the_root == {(1, 5, "2"), (2, 5, "2"), (3, 5, "2")}


@PRECISIONS
def test_ptc_matching(dtype, tolerance):
    """All spans are one vector, whose product is 0.5 with the first clip and 0.4 with the second."""
    matcher = blank(small_matcher(PTC, [1], spans="all", negatives="batch", margin=0.2))
    with torch.no_grad():
        matcher.span.heads.bias.view(N, -1)[:, 0] = 1
        matcher.video.project.weight[0] = 1
    clips = torch.tensor([0.5, 0.4], dtype=dtype)[:, None, None].expand(2, 8, 1)
    batch = sentences([3, 2], matcher=matcher, clips=[clips])

    matching = Model(leaning_right(), matcher).to(dtype)(batch, dtype).matching

    # The hinge against the other clip is 0.1 for the first sentence and 0.3 for the second. That against the other
    # sentence's span is the margin, and exists only for words 0 to 2. Spans weigh by their marginals.
    first = 1 / 3 * (0.1 + 0.2) + 2 / 3 * 0.1 + 1 * 0.1
    agree(matching, [first / 2, (0.3 + 0.2) / 2], max(tolerance, 1e-7))


def test_mmc_matching_of_clips_that_are_all_alike_costs_the_margin():
    torch.manual_seed(0)
    matcher = small_matcher(MMC, [3, 5], spans="all", negatives="batch", margin=0.2)
    blank(matcher.span.heads).bias.data.fill_(1)
    clips = [torch.randn(1, 8, width, dtype=torch.float64).expand(3, -1, -1) for width in (3, 5)]
    batch = sentences([4, 4, 4], matcher=matcher, clips=clips)
    # A tree has 3 spans, and each meets 2 other clips and 2 other spans. The sum is divided by the batch of 3.
    agree(Model(small_grammar(), matcher)(batch, torch.float64).matching, [3 * 4 * 0.2 / 3] * 3)


def test_the_gated_mixture_weighs_each_experts_cosine():
    mixture = blank(GatedMixture(2, 2).double())
    with torch.no_grad():
        # A gate leaves 0 at 0 and equal values equal, so the experts see the directions (1, 0) and (1, 1).
        mixture.gates.bias.copy_(torch.tensor([5, 0, 2, 2]))
        mixture.mixture.bias[0] = log(3)
    span, clips = torch.ones(1, 2).double(), torch.tensor([[[0.6, 0.8], [0, 1]]], dtype=torch.float64)
    agree(mixture(span, clips), [[3 / 4 * 0.6 + 1 / 4 / sqrt(2)]])
