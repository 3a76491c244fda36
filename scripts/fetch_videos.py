"""Download the wanted videos of one shard, and record how many came."""

from pathlib import Path

from vidgram.corpus.wanted import read_wanted
from vidgram.files import write_record
from vidgram.logs import logged
from vidgram.sources.settings import FetchSettings
from vidgram.sources.videos import fetch_videos

with logged(snakemake.log[0]):
    wanted = read_wanted(Path(snakemake.input.wanted), int(snakemake.wildcards.shard))
    settings = FetchSettings(**snakemake.config["corpora"][snakemake.wildcards.corpus]["fetch"])
    counts = fetch_videos(wanted, Path(snakemake.params.folder), settings)
    write_record(Path(snakemake.output[0]), "fetched-videos", 1, counts)
