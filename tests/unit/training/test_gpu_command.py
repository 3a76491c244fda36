"""`python -m benchmarks.gpu`, rehearsed on the CPU."""

import subprocess
import sys

import pytest
import torch

from benchmarks.gpu import PARTS
from benchmarks.gpu_checks import CASES, Bench, check_model
from vidgram.training.adam import Adam

# An entry of None makes its import fail, in the command's forks too.
BARE = """
import runpy, sys
sys.modules.update(dict.fromkeys(["spacy", "snakemake", "transformers", "ijson", "pandas", "yaml", "nltk"]))
runpy.run_module("benchmarks.gpu", run_name="__main__")
"""


def run(folder, *arguments):
    return subprocess.run([sys.executable, "-c", BARE, *arguments], cwd=folder, capture_output=True, text=True)


def test_the_rehearsal_passes_every_part_without_spacy_or_snakemake(pytestconfig):
    result = run(pytestconfig.rootpath, "--rehearse")
    assert result.returncode == 0, result.stdout + result.stderr
    rows = [line.strip("| ").split(" | ") for line in result.stdout.splitlines() if line.endswith("| ok |")]
    assert {row[0] for row in rows} == set(PARTS)
    assert "rehearsal" in result.stdout and "50,000 on an H100" in result.stdout


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a CUDA device")
def test_without_a_gpu_it_measures_nothing(pytestconfig):
    result = run(pytestconfig.rootpath)
    assert (result.returncode, result.stdout) == (1, "") and "--rehearse" in result.stderr


def test_a_resumption_that_loses_adams_state_fails(monkeypatch):
    monkeypatch.setattr(Adam, "load_state_dict", lambda self, saved: None)
    failed = [row.measure for row in check_model(CASES["auto"], Bench("cpu")) if row.verdict == "FAILED"]
    assert "change of the weights, resumed against unbroken" in failed
    assert all("resumed" in measure for measure in failed)
