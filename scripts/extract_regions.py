"""Store the regions of Flickr30k's images, from supplied features or from a detector."""

from vidgram.base.logs import logged
from vidgram.grounding.flickr.entities import read_splits
from vidgram.grounding.flickr.regions import detect, read_supplied, store_regions
from vidgram.neural.hardware import choose
from vidgram.reruns.job import running

with logged(snakemake.log[0]), running(snakemake.params.step) as job:
    images = [image for split in read_splits(job.inputs.lists).values() for image in split]
    source, device = job.inputs.source[0], job.params.compute["device"]
    detector = job.params.detector
    regions = detect(detector, source, images, choose(device)) if detector else read_supplied(source)
    store_regions(regions, images, job.params.regions, source, job.output)
