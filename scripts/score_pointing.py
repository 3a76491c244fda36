"""Play the pointing game with one run, by both protocols."""

from pathlib import Path

from vidgram.base.logs import logged
from vidgram.grounding.interactions import read_segments
from vidgram.grounding.model import load_model
from vidgram.grounding.pointing import score_pointing
from vidgram.neural.compute import ComputeSettings
from vidgram.neural.hardware import choose

with logged(snakemake.log[0]):
    inputs = snakemake.input
    compute = ComputeSettings(**snakemake.config.get("compute", {}))
    segments = read_segments(*map(Path, snakemake.params.annotations))
    model = load_model(Path(inputs.model).parent, choose(compute.device, compute.precision))
    scores = score_pointing(model, segments, Path(inputs.encoded), snakemake.params.rollout)
    scores.write(Path(snakemake.output[0]))
