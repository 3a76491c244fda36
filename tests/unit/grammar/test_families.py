"""The contract that every family of grammars keeps: ours, and the manual's."""

import itertools
from dataclasses import replace

import pytest
import torch
from torch.testing import assert_close

import vidgram
from tests.ideas import copy_parts
from tests.models import SMALL, WORDS, make_batch
from vidgram.base.errors import InputError
from vidgram.grammar.family import new_grammar
from vidgram.grammar.parser import Parser
from vidgram.grammar.saved import save_grammar
from vidgram.grammar.settings import FAMILIES
from vidgram.neural.hardware import choose
from vidgram.text.vocabulary import Vocabulary

KINDS = [{"latent_size": 5}, *({"family": name, "latent_size": 0} for name in FAMILIES), {"family": "plain:PlainPCFG"}]


@pytest.fixture(params=KINDS, ids=lambda kind: "-".join(map(str, kind.values())))
def grammar(request, tmp_path, monkeypatch):
    copy_parts(tmp_path)
    monkeypatch.chdir(tmp_path)
    torch.manual_seed(0)
    return new_grammar(len(WORDS), SMALL.model_copy(update=request.param)).eval()


def every_tree(start, end):
    if end - start == 1:
        return [[]]
    cuts = range(start + 1, end)
    return [[(start, end), *a, *b] for cut in cuts for a in every_tree(start, cut) for b in every_tree(cut, end)]


@pytest.mark.parametrize("learning", [True, False])
def test_likelihood_and_marginals_are_sums_over_the_trees(grammar, learning):
    """A tree's own probability is the likelihood once all spans outside it are ruled out."""
    words, scores = torch.randint(30, (2, 5)), torch.randn(2, 6, 6)
    batch = replace(make_batch(words, [5, 4]), scores=scores)
    with torch.set_grad_enabled(learning):
        forest = grammar(batch)
        likelihoods, marginals = forest.log_likelihood, forest.span_marginals()
    assert marginals.requires_grad == learning
    for b, length in enumerate([5, 4]):
        alone, trees = make_batch(words[b : b + 1, :length], [length]), every_tree(0, length)
        members = torch.zeros(len(trees), 6, 6)
        for member, tree in zip(members, trees, strict=True):
            member[tuple(zip(*tree, strict=True))] = 1
        masks = 25 * (members[:, None, : length + 1, : length + 1] - 1)
        each = torch.cat([grammar(replace(alone, scores=mask)).log_likelihood for mask in masks])
        each = each + (members * scores[b]).sum((1, 2))
        assert_close(likelihoods[b], each.logsumexp(0), atol=1e-4, rtol=0)
        assert_close(marginals[b], torch.einsum("t,tij->ij", each.softmax(0), members), atol=1e-4, rtol=0)


def test_sentences_do_not_have_more_than_all_the_probability(grammar):
    if grammar.settings.family == "compound" and grammar.settings.latent_size:
        grammar.posterior.output.weight.data.zero_()
    pairs = torch.tensor(list(itertools.product(range(30), repeat=2)))
    assert 0 < grammar(make_batch(pairs, [2] * len(pairs))).log_likelihood.exp().sum() < 1


def test_a_saved_grammar_names_its_family_and_runs_no_code_unasked(grammar, tmp_path, monkeypatch):
    sentences, family = [WORDS[:6], WORDS[3:5]], grammar.settings.family
    parser = Parser(grammar, Vocabulary(WORDS), "en", choose("cpu", "float32"), "minimum-risk")
    save_grammar(tmp_path / "saved", grammar, parser.vocabulary, "en", parser.decoder)
    loaded = vidgram.load("saved", device="cpu", precision="float32", allow_code=family)
    assert loaded.parse(sentences) == parser.parse(sentences)
    assert [len(tree.spans) for tree in loaded.parse(sentences)] == [5, 1]
    if family not in FAMILIES:
        monkeypatch.setattr("pkgutil.resolve_name", pytest.fail)
        for allowed in (False, "other:Family"):
            with pytest.raises(InputError, match="would run that code"):
                vidgram.load("saved", allow_code=allowed)
        with pytest.raises(InputError, match="no Viterbi decoder"):
            loaded.parse(sentences, "viterbi")
