"""The three models and SimplePCFG against numbers that their authors' code computed."""

from dataclasses import replace

import pytest
import torch
from safetensors.torch import load_file
from torch.testing import assert_close

from benchmarks import plain_grammar as plain
from tests.models import MMC, ORACLES, PTC, WORDS, gradients, make_batch, small_grammar, span_context
from vidgram.grammar.inside import inside
from vidgram.grammar.parser import Parser
from vidgram.grammar.settings import GrammarSettings
from vidgram.grammar.simple import SimplePCFG
from vidgram.matching.matcher import Matcher
from vidgram.neural.hardware import choose
from vidgram.text.vocabulary import Vocabulary
from vidgram.training.step import Model

PRECISIONS = pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float64, 1e-8), (torch.float32, 1e-4)])


@pytest.fixture(scope="module")
def oracle():
    return load_file(ORACLES / "compound_pcfg.safetensors")


def under(prefix, tensors):
    return {name.removeprefix(prefix): tensor for name, tensor in tensors.items() if name.startswith(prefix)}


def oracle_grammar(oracle, dtype):
    grammar = small_grammar()
    grammar.load_state_dict(under("grammar.", oracle))
    return grammar.to(dtype)


def agree(ours, theirs, tolerance):
    assert_close(ours, theirs, atol=tolerance, rtol=0, check_dtype=False)


@PRECISIONS
@pytest.mark.parametrize("slots", [None, [9] * 5], ids=["tight", "padded"])
def test_compound_pcfg(oracle, dtype, tolerance, slots):
    grammar, order = oracle_grammar(oracle, dtype), oracle["input.lengths"].argsort(descending=True)
    expect = {name: tensor[order] for name, tensor in under("expect.", oracle).items()}
    batch = make_batch(oracle["input.words"][order], oracle["input.lengths"][order].tolist(), slots)

    posterior = grammar.posterior(replace(batch, products=dtype))
    chart = inside(grammar.rules(batch.words, posterior.mean, dtype), batch.lengths, batch.layout)

    agree(posterior.mean, expect["mean"], tolerance)
    agree(posterior.log_variance, expect["log_variance"], tolerance)
    agree(posterior.kl(), expect["kl"], tolerance)
    agree(chart.log_likelihood, expect["log_likelihood"], tolerance)
    agree(batch.layout.unpack(chart.span_marginals(9)), expect["marginals"], tolerance)
    loss = (posterior.kl() - chart.log_likelihood).mean()
    agree(gradients(loss, grammar), under("grad.grammar.", oracle), tolerance)


def test_plain_version(oracle):
    grammar, words, lengths = (
        oracle_grammar(oracle, torch.float64),
        oracle["input.words"],
        oracle["input.lengths"],
    )
    posterior = plain.posterior(grammar, words, lengths)
    loss = (posterior.kl() - plain.log_likelihood(grammar, words, lengths, posterior.mean)).mean()
    agree(gradients(loss, grammar), under("grad.grammar.", oracle), 1e-8)


def test_viterbi(oracle):
    parser = Parser(oracle_grammar(oracle, torch.float32), Vocabulary(WORDS), "en", choose("cpu", "float32"))
    rows = zip(oracle["input.words"].tolist(), oracle["input.lengths"].tolist(), strict=True)
    labels = torch.full_like(oracle["expect.viterbi"], -1)
    for b, tree in enumerate(parser.parse([[WORDS[word] for word in row[:length]] for row, length in rows])):
        for start, end, label in tree.spans:
            labels[b, start, end] = int(label[1:])
    assert labels.equal(oracle["expect.viterbi"])


def rename(tensors):
    """The oracles' names for the matcher's parameters, as ours."""
    named = {f"matcher.{name.replace('span.labels', 'span.heads')}": t for name, t in tensors.items()}
    ours = {name: tensor for name, tensor in named.items() if name.startswith("matcher.span.")}
    for kind in ("weight", "bias"):
        if f"video.{kind}" in tensors:
            ours[f"matcher.video.project.{kind}"] = tensors[f"video.{kind}"]
        else:
            ours[f"matcher.gated.gates.{kind}"] = torch.cat([tensors[f"gate{i}.{kind}"] for i in range(3)])
            ours[f"matcher.gated.mixture.{kind}"] = tensors[f"mixture.{kind}"]
    return ours | {name: tensor for name, tensor in tensors.items() if name.startswith("grammar.")}


class GivenEmbeddings(torch.nn.Module):
    def forward(self, clips):
        return clips[0]


@PRECISIONS
@pytest.mark.parametrize("name", ["ptc", "mmc"])
def test_matching(oracle, name, dtype, tolerance):
    given = load_file(ORACLES / f"{name}_matching.safetensors")
    context = span_context([*WORDS, "spare"] if name == "ptc" else WORDS, heads=1)
    object.__setattr__(context, "matching", context.matching.model_copy(update={"joint_size": 9}))
    if name == "ptc":
        matcher, clips = Matcher(PTC, context, [13]), given["input.clips"]
    else:
        matcher, clips = Matcher(MMC, context, [1, 1, 1]), given["input.experts"]
        matcher.video = GivenEmbeddings()
    model = Model(small_grammar(), matcher).double().eval()
    model.load_state_dict(rename(given | {f"grammar.{k}": v for k, v in under("grammar.", oracle).items()}))
    batch = make_batch(given["input.words"], given["input.lengths"].tolist(), None, matcher, [clips.to(dtype)])

    matching = model.to(dtype)(batch, dtype).matching

    agree(matching, given["expect.matching"], tolerance)
    agree(gradients(matching.mean(), model), rename(under("grad.", given)), tolerance)


def test_simple_pcfg():
    oracle = load_file(ORACLES / "simple_pcfg.safetensors")
    grammar = SimplePCFG(len(WORDS), GrammarSettings(family="simple", nonterminals=4, preterminals=6, symbol_size=8))
    grammar.load_state_dict(grammar.state_dict() | under("grammar.", oracle))
    likelihoods = grammar(make_batch(oracle["input.words"], [7] * 3)).log_likelihood
    agree(likelihoods, oracle["expect.log_likelihood"], 1e-4)
    agree(gradients(likelihoods.sum(), grammar), under("gradient.", oracle), 1e-4)
