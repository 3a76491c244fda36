"""The factored chart's Triton kernels, without a GPU: in Triton's interpreter, and through its compiler."""

import os
import subprocess
import sys
from dataclasses import replace

import pytest
import torch
from torch.testing import assert_close

from tests.models import gradients, make_batch
from vidgram.grammar.factored import FactoredPCFG
from vidgram.grammar.factored_chart import splits_on
from vidgram.grammar.settings import GrammarSettings

# Triton either interprets or compiles, for the whole life of a process.
COMPILE = """
import triton
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource
from vidgram.grammar.factored_kernels import constants, join, share_out

TYPES = dict.fromkeys(["inside", "scores", "sides", "by_inside", "by_sides"], "*fp32")
TYPES |= dict.fromkeys(["scales", "divisors"], "*fp64") | dict.fromkeys(["starts", "owners", "rows"], "*i64")
for capability, nonterminals in (80, 96), (90, 96), (80, 4096), (90, 4096):
    for kernel in join, share_out:
        fixed = constants(nonterminals)
        options = {"num_warps": fixed.pop("num_warps")}
        signature = {name: "constexpr" if name in fixed else TYPES.get(name, "i32") for name in kernel.arg_names}
        compiled = triton.compile(ASTSource(kernel, signature, fixed), GPUTarget("cuda", capability, 32), options)
        print(capability, compiled.asm["cubin"][1:4].decode())
"""


def grammar_of(nonterminals):
    torch.manual_seed(0)
    settings = GrammarSettings(family="factored", nonterminals=nonterminals, preterminals=5, symbol_size=4)
    return FactoredPCFG(7, settings)


def results(grammar, batch, dtype, is_plain=False):
    """The likelihoods, the gradients of a weighted sum of them, and the labelled marginals."""
    grammar, batch = grammar.to(dtype), replace(batch, scores=batch.scores.to(dtype), products=dtype)
    forest = grammar(batch)
    if is_plain:
        forest._splits = None
    slopes = gradients(forest.log_likelihood @ torch.tensor([1.0, -2.0], dtype=dtype), grammar)
    # With gradients, marginals come from plain torch.
    with torch.set_grad_enabled(is_plain):
        return forest.log_likelihood, slopes, grammar(batch).labelled_marginals(batch.layout.longest)


@pytest.mark.parametrize(
    ("nonterminals", "slots", "dtype", "tolerance"),
    [(3, None, torch.float64, 1e-9), (96, [6, 6], torch.float32, 1e-4), (600, None, torch.float32, 1e-4)],
    ids=["float64", "padded", "splits in several tiles"],
)
def test_the_kernels_equal_plain_torch_in_float64(fused, nonterminals, slots, dtype, tolerance):
    grammar, lengths = grammar_of(nonterminals), [5, 2] if slots else [6, 3]
    # Scores this large would overflow a float32 that had no scale beside it.
    batch = replace(make_batch(torch.randint(7, (2, 6)), lengths, slots), scores=30 + 3 * torch.randn(2, 7, 7))
    found, wanted = results(grammar, batch, dtype), results(grammar, batch, torch.float64, is_plain=True)
    assert_close(found, wanted, atol=tolerance, rtol=0, check_dtype=False)


def test_the_kernels_compile_for_an_a100_and_an_h100(pytestconfig, tmp_path):
    pytest.importorskip("triton")
    environment = os.environ | {"TRITON_INTERPRET": "0", "TRITON_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-c", COMPILE]
    result = subprocess.run(command, cwd=pytestconfig.rootpath, env=environment, capture_output=True, text=True)
    assert sorted(result.stdout.splitlines()) == ["80 ELF"] * 4 + ["90 ELF"] * 4, result.stderr


class AnyGpu(str):
    """A device whose tensors are the CPU's."""

    type = "cuda"


def test_a_gpu_gets_the_kernels_once_they_have_run_on_it(fused, caplog):
    assert splits_on.__wrapped__(AnyGpu("cpu")) is fused.FusedSplits
    assert not caplog.text


def test_a_gpu_without_triton_gets_plain_torch_and_a_warning(monkeypatch, caplog):
    monkeypatch.setitem(sys.modules, "triton", None)
    monkeypatch.delitem(sys.modules, "vidgram.grammar.factored_kernels", raising=False)
    assert splits_on.__wrapped__(AnyGpu("cpu")) is None
    assert "plain torch" in caplog.text and "triton" in caplog.text
