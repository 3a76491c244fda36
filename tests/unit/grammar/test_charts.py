"""The charts against enumeration of every labelled tree, closed forms and the plain version."""

import itertools
import math
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.testing import assert_close

from benchmarks import plain_grammar as plain
from tests.models import gradients, make_batch, small_grammar
from vidgram.grammar import decode, viterbi
from vidgram.grammar.compound import CompoundPCFG
from vidgram.grammar.emissions import _powers_of_two, emission_scores
from vidgram.grammar.inside import inside
from vidgram.grammar.layout import Layout
from vidgram.grammar.likelihood import log_likelihood
from vidgram.grammar.outside import marginals
from vidgram.grammar.rules import Rules
from vidgram.grammar.settings import GrammarSettings
from vidgram.training.step import Model


def random_rules(seed, lengths, n=2, p=3, spread=1.0):
    torch.manual_seed(seed)
    shapes = {
        "root": (len(lengths), n),
        "by_parent": (n, n + p, n + p),
        "by_sentence": (len(lengths), n + p, n + p),
        "emissions": (len(lengths), max(lengths), p),
    }
    parts = {name: spread * torch.randn(shape, dtype=torch.float64) for name, shape in shapes.items()}
    parts["root"] = parts["root"].log_softmax(1)
    parts["emissions"].requires_grad_()
    return Rules(**parts)


def binary_table(rules, b):
    logits = rules.by_parent + rules.by_sentence[b]
    return logits.flatten(1).log_softmax(1).view_as(logits)


def every_tree(rules, length):
    """(log probability, labelled spans, tags) of each derivation of the first sentence."""
    n, binary, emissions = rules.root.shape[1], binary_table(rules, 0).tolist(), rules.emissions[0].tolist()

    def subtrees(start, end):
        if end - start == 1:
            return [(n + tag, score, (), (tag,)) for tag, score in enumerate(emissions[start])]
        return [
            (a, binary[a][b][c] + x + y, ((start, end, a), *left, *right), first + last)
            for split in range(start + 1, end)
            for (b, x, left, first), (c, y, right, last) in itertools.product(
                subtrees(start, split), subtrees(split, end)
            )
            for a in range(n)
        ]

    root = rules.root[0].tolist()
    return [(root[a] + score, spans, tags) for a, score, spans, tags in subtrees(0, length)]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("length", [2, 3, 4, 5])
def test_likelihood_marginals_and_best_trees_equal_enumeration(seed, length):
    rules, layout = random_rules(seed, [length]), Layout([length])
    trees = every_tree(rules, length)
    total = np.logaddexp.reduce([score for score, _, _ in trees])
    spans, tags = np.zeros((length + 1, length + 1, 2)), np.zeros((length, 3))
    for score, labelled, tagged in trees:
        for span in labelled:
            spans[span] += math.exp(score - total)
        tags[range(length), tagged] += math.exp(score - total)

    chart = inside(rules, torch.tensor([length]), layout)
    span_marginals, tag_marginals = marginals(rules, torch.tensor(layout.slots), layout)
    assert chart.log_likelihood.item() == pytest.approx(total, abs=1e-10)
    np.testing.assert_allclose(layout.unpack(span_marginals)[0], spans, atol=1e-10)
    np.testing.assert_allclose(tag_marginals, tags, atol=1e-10)
    plainly = plain.inside(rules.root[0], binary_table(rules, 0), rules.emissions[0])
    assert plainly.item() == pytest.approx(total, abs=1e-10)

    root, by_parent, by_sentence, normaliser, emissions = (
        part.detach().float().numpy()
        for part in (rules.root, rules.by_parent, rules.by_sentence, rules.normaliser(), rules.emissions)
    )
    by_parent, by_sentence = viterbi.arrange_blocks(by_parent, 2), viterbi.arrange_blocks(by_sentence, 2)
    best_spans, best_tags = viterbi.viterbi(root[0], by_parent, by_sentence[0], normaliser[0], emissions[0])
    _, labelled, tagged = max(trees)
    assert (set(map(tuple, best_spans.tolist())), tuple(best_tags)) == (set(labelled), tagged)

    weights = spans.sum(2)
    shapes = {frozenset(span[:2] for span in labelled) for _, labelled, _ in trees}
    safest = max(shapes, key=lambda shape: sum(weights[span] for span in shape))
    assert set(map(tuple, decode.heaviest_tree(weights.astype(np.float32)).tolist())) == safest


@pytest.mark.parametrize("shared", [False, True])
@pytest.mark.parametrize(("lengths", "spread"), [([2, 2], 1.0), ([9, 9, 4, 3, 2], 1.0), ([60, 7], 5.0)])
def test_the_outside_pass_equals_the_gradient_of_the_inside_pass(lengths, spread, shared):
    exact, layout = random_rules(2, lengths, n=5, p=7, spread=spread), Layout(lengths)
    parts = {name: part.detach().float() for name, part in vars(exact).items() if name != "shared"}
    rules = Rules(**parts | {"by_sentence": parts["by_sentence"] * (not shared)}, shared=shared)
    rules.emissions.requires_grad_()
    chart = inside(rules, torch.tensor(lengths), layout)
    *for_spans, for_words = torch.autograd.grad(chart.log_likelihood.sum(), [*chart.spans, chart.words])
    labelled, tagged = marginals(rules, torch.tensor(layout.slots), layout)
    # To the bit, since teachers' marginals decide the weights that a resumed run arrives at.
    assert torch.equal(labelled, torch.cat(chart.spans) * torch.cat(for_spans))
    assert_close(tagged, chart.words * for_words)


@pytest.mark.parametrize("shared", [False, True])
@pytest.mark.parametrize(("n", "p"), [(1, 1), (5, 7), (8, 16)])
@pytest.mark.parametrize(("lengths", "slots"), [([2, 2], None), ([9, 9, 4, 3, 2], None), ([6, 2], [8, 8])])
def test_the_compiled_likelihood_has_the_gradients_of_the_inside_pass(lengths, slots, n, p, shared):
    rules, layout = random_rules(4, slots or lengths, n, p, spread=3.0), Layout(slots or lengths)
    rules = replace(rules, by_sentence=rules.by_sentence * (not shared), shared=shared)
    focus, weights = (torch.randn(count, dtype=torch.float64) for count in (sum(layout.sizes), len(lengths)))
    inputs = [focus, rules.root, rules.by_parent, rules.emissions] + [rules.by_sentence] * (not shared)
    inputs = [tensor.requires_grad_() for tensor in inputs]
    arguments = rules, torch.tensor(lengths), layout
    found, wanted = log_likelihood(*arguments, focus), inside(*arguments, focus.detach()).log_likelihood
    assert_close(found, wanted)
    assert_close(*(torch.autograd.grad(x, inputs[1:], weights, retain_graph=True) for x in (found, wanted)))
    with torch.no_grad():
        spans = marginals(*arguments, focus)[0].sum(1)
    assert_close(torch.autograd.grad(found, focus, weights)[0], spans * weights[layout.sentence])


def test_a_uniform_grammar_counts_catalan_many_trees():
    n, p, length = 2, 3, 39
    rules = random_rules(0, [length], spread=0.0)
    trees = math.comb(2 * length - 2, length - 1) // length * n ** (length - 2) * p**length
    chart = inside(rules, torch.tensor([length]), Layout([length]))
    assert chart.log_likelihood.item() == pytest.approx(math.log(trees) - (length - 1) * math.log((n + p) ** 2))


@pytest.mark.parametrize("spread", [1.0, 5.0, 10.0])
def test_float32_holds_for_long_sentences_and_sharp_grammars(spread):
    lengths = [39, 20, 2]
    exact = random_rules(1, lengths, n=8, p=12, spread=spread)
    rules = Rules(
        **{name: part.detach().float().requires_grad_() for name, part in vars(exact).items() if name != "shared"}
    )
    rules = replace(rules, emissions=rules.emissions - 200)
    chart = inside(rules, torch.tensor(lengths), Layout(lengths))
    labelled = chart.span_marginals(39)

    expected = [
        plain.inside(exact.root[b], binary_table(exact, b), exact.emissions[b, :length] - 200)
        for b, length in enumerate(lengths)
    ]
    assert_close(chart.log_likelihood, torch.stack(expected).float())
    compiled = log_likelihood(rules, torch.tensor(lengths), Layout(lengths))
    assert_close(compiled, chart.log_likelihood)
    tables = [rules.by_parent, rules.by_sentence, rules.emissions]
    first = (torch.autograd.grad(x.sum(), tables, retain_graph=True) for x in (compiled, chart.log_likelihood))
    assert_close(*first, atol=1e-3, rtol=1e-3)
    assert labelled.sum().item() == pytest.approx(sum(lengths) - 3, abs=1e-2)
    second = torch.autograd.grad(labelled.square().sum(), [rules.by_parent, rules.by_sentence])
    assert all(gradient.isfinite().all() for gradient in second)


@pytest.mark.parametrize("seed", range(4))
def test_the_fast_form_equals_the_plain_one_whatever_the_padding(seed, monkeypatch):
    monkeypatch.setattr("vidgram.grammar.emissions._BLOCK_WORDS", 7)
    grammar = small_grammar(seed)
    lengths = torch.randint(2, 12, (5,)).sort(descending=True).values.tolist()
    slots = [16] * 5 if seed % 2 else None
    batch = make_batch(torch.randint(30, (5, 16 if slots else lengths[0])), lengths, slots)

    losses = Model(grammar).eval()(batch, torch.float64)
    posterior = plain.posterior(grammar, batch.words, batch.lengths)
    expected = posterior.kl() - plain.log_likelihood(grammar, batch.words, batch.lengths, posterior.mean)

    assert_close(sum(losses), expected)
    assert_close(gradients(sum(losses).sum(), grammar), gradients(expected.sum(), grammar))


@pytest.mark.parametrize("lead", [0, 30, 60, 200])
def test_emissions_are_exact_however_far_a_late_word_leads_the_first_block(lead, monkeypatch):
    monkeypatch.setattr("vidgram.grammar.emissions._BLOCK_WORDS", 7)
    torch.manual_seed(lead)
    output, hidden, words = torch.nn.Linear(5, 30), torch.randn(2, 3, 5, requires_grad=True), torch.randint(30, (2, 4))
    output.bias.data[25] += lead
    ours = emission_scores(hidden, output, words, torch.float32)
    expected = output(hidden).log_softmax(2).mT[torch.arange(2)[:, None], words]
    weights, inputs = torch.rand(2, 4, 3), [hidden, output.weight, output.bias]
    found, wanted = ((scores, *torch.autograd.grad(scores, inputs, weights)) for scores in (ours, expected))
    assert_close(found, wanted, atol=1e-4, rtol=1e-5)
    with torch.no_grad():
        assert_close(emission_scores(hidden, output, words, torch.float32), expected)


def test_the_power_of_two_of_every_bfloat16_number_is_right_to_its_last_digit():
    numbers = torch.arange(2**16).to(torch.uint16).view(torch.bfloat16)
    numbers = numbers[~numbers.isnan()]
    wanted, sums = numbers.double().clamp(-126, 100).exp2(), np.zeros(len(numbers), np.float32)
    _powers_of_two(numbers[None].view(torch.uint16).numpy(), sums)
    np.testing.assert_allclose(sums, wanted, rtol=1e-4)
    np.testing.assert_allclose(numbers.double(), wanted, rtol=2**-8 + 1e-4)


def test_bfloat16_products_keep_the_loss_and_the_direction_of_the_gradient():
    model = Model(small_grammar().float()).eval()
    batch = make_batch(torch.randint(30, (4, 9)), [9, 7, 7, 3])
    exact, lowered = (sum(model(batch, products)) for products in (torch.float32, torch.bfloat16))
    assert_close(lowered, exact, rtol=3e-3, atol=0)
    first, second = (torch.cat([g.flatten() for g in gradients(x.sum(), model).values()]) for x in (exact, lowered))
    assert torch.cosine_similarity(first, second, 0) > 0.999


def test_the_default_size_is_the_papers():
    with torch.device("meta"):
        grammar = CompoundPCFG(20_001, GrammarSettings())
    assert sum(parameter.numel() for parameter in grammar.parameters()) == 23_036_259


@pytest.mark.parametrize("length", [2, 3, 4])
def test_focus_raises_each_tree_by_its_spans(length):
    rules, layout = random_rules(3, [length]), Layout([length])
    focus = torch.randn(sum(layout.sizes), dtype=torch.float64)
    table = layout.unpack(focus)[0]
    scores = [score + sum(table[span[:2]].item() for span in spans) for score, spans, _ in every_tree(rules, length)]
    found = inside(rules, torch.tensor([length]), layout, focus).log_likelihood
    assert found.item() == pytest.approx(np.logaddexp.reduce(scores))


def test_a_grammar_without_z_equals_the_plain_version():
    grammar = small_grammar(settings=GrammarSettings(nonterminals=4, preterminals=6, symbol_size=12, latent_size=0))
    lengths = [7, 5, 2]
    batch = make_batch(torch.randint(30, (3, 7)), lengths)
    losses = Model(grammar)(batch, torch.float64)
    expected = -plain.log_likelihood(grammar, batch.words, batch.lengths, torch.zeros(3, 0, dtype=torch.float64))
    assert_close((losses.reconstruction, losses.kl), (expected, 0 * expected))
    assert_close(gradients(losses.reconstruction.sum(), grammar), gradients(expected.sum(), grammar))
