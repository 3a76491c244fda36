"""Run the frozen language model on Flickr30k's captions and their negatives once, for all systems."""

from vidgram.base.logs import logged
from vidgram.grounding.flickr.captions import encode_captions
from vidgram.grounding.flickr.entities import read_entities, read_splits
from vidgram.grounding.settings import CaptionSettings
from vidgram.neural.compute import ComputeSettings
from vidgram.neural.hardware import choose
from vidgram.reruns.job import running

with logged(snakemake.log[0]), running(snakemake.params.step) as job:
    compute = ComputeSettings(**job.params.compute)
    annotations, *lists = job.inputs.entities
    encode_captions(
        {split: read_entities(annotations, images) for split, images in read_splits(lists).items()},
        CaptionSettings(weights=job.params.weights, tagger=str(job.inputs.tagger[0]), **job.params.nouns),
        job.output,
        choose(compute.device, compute.precision),
    )
