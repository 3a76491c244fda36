"""Find which of a pointing benchmark's videos are usable."""

from pathlib import Path

from vidgram.grounding.interactions import read_segments
from vidgram.logs import logged
from vidgram.video.catalogue import catalogue_videos
from vidgram.video.settings import DecodingSettings

with logged(snakemake.log[0]):
    videos = {segment.video for segment in read_segments(*map(Path, snakemake.input.annotations))}
    decoding = DecodingSettings(**snakemake.config.get("video", {}))
    catalogue = catalogue_videos(videos, Path(snakemake.params.folder), Path(snakemake.output[0]), decoding)
    catalogue.check_coverage(snakemake.params.min_coverage)
