"""Download the videos of a pointing benchmark, and record how many came."""

from pathlib import Path

from vidgram.files import write_record
from vidgram.grounding.interactions import read_segments
from vidgram.logs import logged
from vidgram.sources.settings import FetchSettings
from vidgram.sources.videos import fetch_videos

with logged(snakemake.log[0]):
    segments = read_segments(*map(Path, snakemake.input.annotations))
    fetch = FetchSettings(**snakemake.config["grounding"]["benchmarks"][snakemake.wildcards.benchmark]["fetch"])
    counts = fetch_videos((segment.video for segment in segments), Path(snakemake.params.folder), fetch)
    write_record(Path(snakemake.output[0]), "fetched-videos", 1, counts)
