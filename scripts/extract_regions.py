"""Store the regions of Flickr30k's images, from supplied features or from a detector."""

from pathlib import Path

from vidgram.grounding.flickr.entities import read_splits
from vidgram.grounding.flickr.regions import detect, read_supplied, store_regions
from vidgram.hardware import choose
from vidgram.logs import logged

with logged(snakemake.log[0]):
    images = [image for split in read_splits([*map(Path, snakemake.input.lists)]).values() for image in split]
    source, device = Path(snakemake.input.source[0]), snakemake.config.get("compute", {}).get("device", "auto")
    detector = snakemake.params.detector
    regions = detect(detector, source, images, choose(device)) if detector else read_supplied(source)
    store_regions(regions, images, snakemake.params.regions, source, Path(snakemake.output[0]))
