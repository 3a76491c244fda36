"""The factored PCFG against an enumeration of its labelled trees, and its compiled chart against plain torch."""

import itertools
from dataclasses import replace

import pytest
import torch
from torch.testing import assert_close

from tests.models import gradients, make_batch
from vidgram.grammar.factored_chart import PRUNED
from vidgram.grammar.family import new_grammar
from vidgram.grammar.fixed import FixedGrammar
from vidgram.grammar.products import Product
from vidgram.grammar.settings import GrammarSettings
from vidgram.neural.shapes import shapes_only
from vidgram.recipes.settings import TrainingSettings

N, P = 2, 3


def small(seed, family="factored"):
    torch.manual_seed(seed)
    grammar = new_grammar(7, GrammarSettings(family=family, nonterminals=N, preterminals=P, symbol_size=5))
    grammar.root.data.normal_()
    grammar.emission.weight.data.normal_()
    return grammar.double()


def forest_of(grammar, batch, compiled=True):
    forest = grammar(replace(batch, products=torch.float64))
    if not compiled:
        forest._splits = None
    return forest


def derivations(grammar, words):
    """Each labelled tree as its log probability, its spans and its preterminals, from the model's definition."""
    left, right = grammar.child_logits().log_softmax(1).view(2, N, -1).tolist()
    emissions = grammar.emission(grammar.tag_vectors()).log_softmax(1).tolist()

    def below(start, end):
        if end - start == 1:
            return [(N + tag, emissions[tag][words[start]], [], [tag]) for tag in range(P)]
        return [
            (a, left[a][b[0]] + right[a][c[0]] + b[1] + c[1], [(start, end, a), *b[2], *c[2]], b[3] + c[3])
            for cut in range(start + 1, end)
            for a, b, c in itertools.product(range(N), below(start, cut), below(cut, end))
        ]

    root = grammar.root_logits().log_softmax(0).tolist()
    return [(root[a] + odds, spans, tags) for a, odds, spans, tags in below(0, len(words))]


@pytest.mark.parametrize("seed", range(4))
def test_viterbi_counts_the_batchs_scores(seed):
    grammar = small(seed).requires_grad_(False)
    batch = replace(make_batch(torch.randint(7, (2, 4)), [4, 3]), scores=3 * torch.randn(2, 5, 5).double())
    for b, (spans, _) in enumerate(forest_of(grammar, batch).viterbi()):
        found = derivations(grammar, batch.words[b, : batch.lengths[b]].tolist())
        best = max(found, key=lambda tree: tree[0] + sum(batch.scores[b, start, end] for start, end, _ in tree[1]))
        assert sorted(best[1]) == sorted(map(tuple, spans))


@pytest.mark.parametrize("compiled", [True, False])
@pytest.mark.parametrize(("seed", "family"), [(0, "factored"), (1, "factored"), (2, "factored"), (0, "simple")])
def test_likelihood_marginals_labels_and_viterbi_equal_an_enumeration(seed, family, compiled):
    grammar, lengths = small(seed, family).requires_grad_(not compiled), [4, 3, 2]
    batch = make_batch(torch.randint(7, (3, 4)), lengths, slots=None if compiled else [4, 4, 4])
    forest = forest_of(grammar, batch, compiled)
    marginals, tags = batch.layout.unpack(forest.labelled_marginals(4)), forest.labels()[1]
    for b, length in enumerate(lengths):
        found = derivations(grammar, batch.words[b, :length].tolist())
        odds = torch.tensor([entry[0] for entry in found], dtype=torch.float64)
        by_span, by_tag = torch.zeros(5, 5, N).double(), torch.zeros(length, P).double()
        for share, (_, spans, chosen) in zip(odds.softmax(0), found, strict=True):
            by_span[tuple(zip(*spans, strict=True))] += share
            by_tag[range(length), chosen] += share
        assert_close(forest.log_likelihood[b], odds.logsumexp(0))
        assert_close(marginals[b], by_span)
        assert tags[b, :length].tolist() == by_tag.argmax(1).tolist()
        spans, chosen = forest.viterbi()[b]
        (best,) = [odd for odd, *tree in found if (sorted(tree[0]), tree[1]) == (sorted(map(tuple, spans)), [*chosen])]
        assert best == pytest.approx(odds.max().item())


def test_the_outside_pass_gives_the_gradients_that_torch_derives():
    grammar, weights = small(0), torch.tensor([1.0, -2.0, 0.5]).double()
    batch = replace(make_batch(torch.randint(7, (3, 9)), [9, 6, 2]), scores=3 * torch.randn(3, 10, 10).double())
    fast, plain = (gradients(forest_of(grammar, batch, way).log_likelihood @ weights, grammar) for way in (True, False))
    assert_close(fast, plain)


def test_a_loss_on_the_marginals_has_the_gradient_of_a_finite_difference():
    grammar, batch, costs = small(1), make_batch(torch.randint(7, (2, 5)), [5, 4]), torch.randn(2, 6, 6).double()

    def loss():
        return (forest_of(grammar, batch).span_marginals() * costs).sum()

    slope, before = gradients(loss(), grammar)["as_parent"][1, 2], loss()
    with torch.no_grad():
        grammar.as_parent[1, 2] += 1e-7
        assert_close((loss() - before) / 1e-7, slope, atol=1e-6, rtol=0)
    assert abs(slope) > 1e-3


@torch.no_grad()
def test_a_long_sentence_with_large_scores_does_not_underflow():
    batch = replace(make_batch(torch.randint(7, (1, 200)), [200]), scores=10 * torch.randn(1, 201, 201))
    assert small(0).float()(batch).span_marginals().sum().item() == pytest.approx(199, rel=1e-3)


def test_the_recipe_simple_has_the_published_size_and_no_teacher():
    settings = TrainingSettings.check({"recipe": "simple"})
    with shapes_only():
        grammar = new_grammar(10_001, settings.grammar)
    # The count of the authors' model, built from their settings for 4,096 nonterminals.
    assert sum(weights.numel() for weights in grammar.parameters()) == 14_039_040
    assert (settings.voters(), settings.decoder) == ({}, "minimum-risk")


def test_z_needs_the_compound_family_which_auto_then_gives_sizes_that_it_can_bear():
    assert TrainingSettings.check({"recipe": "auto", "grammar": {"latent_size": 8}}).grammar.latent_size == 0
    settings = TrainingSettings.check({"recipe": "auto", "grammar": {"family": "compound", "latent_size": 8}})
    assert (settings.grammar.nonterminals, settings.grammar.latent_size) == (30, 8)


@pytest.mark.parametrize("seed", range(4))
def test_a_chart_without_its_pruned_spans_equals_the_whole_one(seed):
    grammar, lengths = small(seed), [7, 7, 5, 2]
    scores = torch.randn(4, 8, 8, dtype=torch.float64).masked_fill(torch.rand(4, 8, 8) < 0.6, PRUNED)
    # The right-branching tree stays, and some other spans have lost every split.
    scores[range(4), :, lengths] = 0
    batch, found = replace(make_batch(torch.randint(7, (4, 7)), lengths), scores=scores), []
    for compiled in (True, False):
        grammar.zero_grad()
        likelihood = forest_of(grammar, batch, compiled).log_likelihood
        likelihood.sum().backward()
        with torch.set_grad_enabled(not compiled):
            marginals = forest_of(grammar, batch, compiled).span_marginals()
        found.append([likelihood, marginals, *(weight.grad.clone() for weight in grammar.parameters())])
    assert_close(*found)
    assert not found[0][1][scores == PRUNED].any()


def test_a_temperature_raises_each_labelled_trees_probability_to_its_inverse():
    grammar, words = small(0).requires_grad_(False), torch.randint(7, (2, 4))
    fixed = FixedGrammar(grammar)
    forest = fixed.forests(fixed.emissions(slice(None)), 1.4)(make_batch(words, [4, 4]))
    for sentence, marginals in zip(words.tolist(), forest.span_marginals(), strict=True):
        found, expected = derivations(grammar, sentence), torch.zeros_like(marginals)
        shares = (torch.tensor([odds for odds, _, _ in found], dtype=torch.float64) / 1.4).softmax(0)
        for share, (_, spans, _) in zip(shares, found, strict=True):
            expected[[span[0] for span in spans], [span[1] for span in spans]] += share
        assert_close(marginals, expected)


@pytest.mark.parametrize("rows", [1, 64, 100, 1200])
def test_a_product_in_blocks_is_the_whole_product(rows):
    left, right, earlier = torch.randn(rows, 96), torch.randn(96, 192), torch.randn(rows, 192)
    assert_close(Product(right)(left, torch.full_like(earlier, torch.nan)), left @ right, atol=1e-4, rtol=0)
    assert_close(Product(right)(left, earlier.clone(), add=True), earlier + left @ right, atol=1e-4, rtol=0)
