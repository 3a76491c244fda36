"""Importing this does, once, what many child processes would each begin with."""

import importlib

import numba
import torch
from snakemake.cli import get_argument_parser

from vidgram.base.collector import loading
from vidgram.study.layers import load_study
from vidgram.text.languages import identify
from vidgram.text.tokens import tokenize

MODULES = ["pytest", "snakemake.workflow", "vidgram.cli", "vidgram.study.grounding_steps"]
MODULES += ["torch._dynamo", "vidgram.recipes.run", "vidgram.punctuators.classifier", "vidgram.grammar.viterbi"]
MODULES += ["vidgram.page.document", "vidgram.report.figures", "vidgram.report.intervals"]
MODULES += ["snakemake.notebook", "snakemake.report", "nbformat", "smart_open", "yte", "vidgram.commands._progress"]
MODULES += ["nltk", "matplotlib.backends.backend_pdf", "matplotlib.backends.backend_svg", "vidgram.study.doctor"]
MODULES += [f"transformers.models.{name}.modeling_{name}" for name in ("auto", "bert", "convbert")]
MODULES += ["transformers.models.auto.tokenization_auto"]

# A pool of threads would not survive a fork.
torch.set_num_threads(1)
with loading():
    for name in MODULES:
        importlib.import_module(name)
    get_argument_parser()
    load_study({})
    identify(tokenize("Now we put the seeds in the ground."))
    numba.njit(lambda: 0)()
