"""List the videos that a corpus needs, shard by shard."""

from pathlib import Path

from vidgram.corpus.wanted import choose_videos
from vidgram.logs import logged

with logged(snakemake.log[0]):
    choose_videos([Path(shard) for shard in snakemake.input], Path(snakemake.output[0]), **snakemake.params)
