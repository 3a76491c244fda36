"""Score one run by retrieval among its corpus's held-out videos."""

from pathlib import Path

from vidgram.base.logs import logged
from vidgram.grounding.model import load_model
from vidgram.grounding.retrieval import score_retrieval
from vidgram.grounding.train import open_clips
from vidgram.neural.compute import ComputeSettings
from vidgram.neural.hardware import choose

with logged(snakemake.log[0]):
    inputs = snakemake.input
    compute = ComputeSettings(**snakemake.config.get("compute", {}))
    model = load_model(Path(inputs.model).parent, choose(compute.device, compute.precision))
    clips = open_clips(Path(inputs.clips), inputs.stores)
    scores = score_retrieval(model, Path(inputs.dataset), clips, snakemake.params.held_out)
    scores.write(Path(snakemake.output[0]))
