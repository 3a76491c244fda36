"""Find which of a shard's wanted videos are usable, from their files and any supplied features."""

from pathlib import Path

from vidgram.base.logs import logged
from vidgram.datasets.wanted import read_wanted
from vidgram.media.settings import DecodingSettings
from vidgram.reruns.job import running
from vidgram.sources.settings import SuppliedSettings
from vidgram.video.catalogue import catalogue_videos
from vidgram.video.supplied import catalogue_features

with logged(snakemake.log[0]), running(snakemake.params.step) as job:
    videos = read_wanted(job.inputs.wanted[0], job.params.shard)
    if folder := job.params.folder:
        videos = catalogue_videos(videos, Path(folder), job.output, DecodingSettings(**job.params.decoding))
    for source, settings in zip(job.inputs.supplied, job.params.supplied, strict=True):
        catalogue_features(videos, source, job.output, SuppliedSettings(**settings))
