"""Find which of a pointing benchmark's videos are usable."""

from pathlib import Path

from vidgram.base.logs import logged
from vidgram.grounding.interactions import read_segments
from vidgram.media.settings import DecodingSettings
from vidgram.reruns.job import running
from vidgram.video.catalogue import catalogue_videos

with logged(snakemake.log[0]), running(snakemake.params.step) as job:
    videos = {segment.video for segment in read_segments(*job.inputs.annotations)}
    decoding = DecodingSettings(**job.params.decoding)
    catalogue = catalogue_videos(videos, Path(job.params.folder), job.output, decoding)
    catalogue.check_coverage(job.params.min_coverage)
