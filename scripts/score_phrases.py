"""Score one run on the phrases of Flickr30k's test images."""

from pathlib import Path

from vidgram.base.logs import logged
from vidgram.grounding.flickr.captions import Captions
from vidgram.grounding.flickr.scoring import score_phrases
from vidgram.grounding.flickr.train import load_phrase_model
from vidgram.neural.compute import ComputeSettings
from vidgram.neural.hardware import choose
from vidgram.video.store import Store

with logged(snakemake.log[0]):
    inputs = snakemake.input
    compute = ComputeSettings(**snakemake.config.get("compute", {}))
    model = load_phrase_model(Path(inputs.model).parent, choose(compute.device))
    captions, regions = Captions(Path(inputs.captions)), Store(Path(inputs.regions))
    score_phrases(model, captions, regions, "test").write(Path(snakemake.output[0]))
