"""Play the pointing game with one run, against a detector's boxes in its held-out videos."""

from pathlib import Path

from vidgram.base.logs import logged
from vidgram.grounding.model import load_model
from vidgram.grounding.objects import score_objects
from vidgram.grounding.train import open_clips
from vidgram.neural.compute import ComputeSettings
from vidgram.neural.hardware import choose

with logged(snakemake.log[0]):
    inputs = snakemake.input
    compute = ComputeSettings(**snakemake.config.get("compute", {}))
    model = load_model(Path(inputs.model).parent, choose(compute.device, compute.precision))
    clips = open_clips(Path(inputs.clips), inputs.stores)
    score_objects(model, Path(inputs.objects), clips, snakemake.params.rollout).write(Path(snakemake.output[0]))
