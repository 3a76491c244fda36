"""Draw one run's heat maps for the first sentence of each of a few videos."""

from itertools import islice
from pathlib import Path

import vidgram
from vidgram.base.logs import logged
from vidgram.grounding import pictures
from vidgram.grounding.grounder import Grounder
from vidgram.grounding.interactions import read_segments
from vidgram.grounding.model import load_model
from vidgram.grounding.train import held_out_sentences
from vidgram.neural.compute import ComputeSettings
from vidgram.neural.hardware import choose
from vidgram.video.catalogue import read_catalogues

with logged(snakemake.log[0]):
    inputs, params = snakemake.input, snakemake.params
    compute = ComputeSettings(**snakemake.config.get("compute", {}))
    model = load_model(Path(inputs.model).parent, choose(compute.device, compute.precision))
    parser = None
    if inputs.grammar:
        parser = vidgram.load(Path(inputs.grammar[0]).parent, device=compute.device, allow_code=params.families[0])
    if params.picture["benchmark"]:
        narrations = pictures.narrations_of(read_segments(*map(Path, params.annotations)))
    else:
        narrations = (sentence for _, sentence in held_out_sentences(Path(inputs.dataset), params.held_out))
    shown = pictures.first_of_each_video(narrations, read_catalogues(map(Path, inputs.catalogues)), Path(params.folder))
    grounder = Grounder(model, params.rollout)
    rows = [
        row
        for video, narration in islice(shown, params.picture["sentences"])
        for row in pictures.ground(grounder, video, narration, parser)
    ]
    pictures.draw(rows, params.note, Path(snakemake.output[0]))
