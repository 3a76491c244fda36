"""Run the frozen language model on Flickr30k's captions and their negatives once, for all systems."""

from pathlib import Path

from vidgram.grounding.flickr.captions import encode_captions
from vidgram.grounding.flickr.entities import read_entities, read_splits
from vidgram.grounding.settings import CaptionSettings
from vidgram.hardware import choose
from vidgram.logs import logged
from vidgram.training.settings import ComputeSettings

with logged(snakemake.log[0]):
    compute = ComputeSettings(**snakemake.config.get("compute", {}))
    annotations, *lists = map(Path, snakemake.input.entities)
    encode_captions(
        {split: read_entities(annotations, images) for split, images in read_splits(lists).items()},
        CaptionSettings(weights=snakemake.params.weights, tagger=snakemake.input.tagger, **snakemake.params.nouns),
        Path(snakemake.output[0]),
        choose(compute.device, compute.precision),
    )
