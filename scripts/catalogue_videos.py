"""Find which of a shard's wanted videos are usable, from their files and any supplied features."""

from pathlib import Path

from vidgram.corpus.wanted import read_wanted
from vidgram.logs import logged
from vidgram.sources.settings import SuppliedSettings
from vidgram.video.catalogue import catalogue_videos
from vidgram.video.settings import DecodingSettings
from vidgram.video.supplied import catalogue_features

with logged(snakemake.log[0]):
    output = Path(snakemake.output[0])
    videos = read_wanted(Path(snakemake.input.wanted), int(snakemake.wildcards.shard))
    if folder := snakemake.params.folder:
        videos = catalogue_videos(videos, Path(folder), output, DecodingSettings(**snakemake.config.get("video", {})))
    for source, settings in zip(snakemake.input.supplied, snakemake.params.supplied, strict=True):
        catalogue_features(videos, Path(source), output, SuppliedSettings(**settings))
