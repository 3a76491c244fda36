"""Download the videos of a pointing benchmark, and record how many came."""

from pathlib import Path

from vidgram.base.files import write_record
from vidgram.base.logs import logged
from vidgram.grounding.interactions import read_segments
from vidgram.reruns.job import running
from vidgram.sources.settings import FetchSettings
from vidgram.sources.videos import fetch_videos

with logged(snakemake.log[0]), running(snakemake.params.step) as job:
    segments = read_segments(*job.inputs.annotations)
    fetch = FetchSettings(**job.params.fetch)
    counts = fetch_videos((segment.video for segment in segments), Path(job.params.folder), fetch)
    write_record(job.output, "fetched-videos", 1, counts)
