"""Download the wanted videos of one shard, and record how many came."""

from pathlib import Path

from vidgram.base.files import write_record
from vidgram.base.logs import logged
from vidgram.datasets.wanted import read_wanted
from vidgram.reruns.job import running
from vidgram.sources.settings import FetchSettings
from vidgram.sources.videos import fetch_videos

with logged(snakemake.log[0]), running(snakemake.params.step) as job:
    wanted = read_wanted(job.inputs.wanted[0], job.params.shard)
    settings = FetchSettings(**job.params.fetch)
    counts = fetch_videos(wanted, Path(job.params.folder), settings)
    write_record(job.output, "fetched-videos", 1, counts)
