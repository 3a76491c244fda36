"""List the videos that a corpus needs, shard by shard."""

from vidgram.base.logs import logged
from vidgram.datasets.wanted import choose_videos
from vidgram.reruns.job import running

with logged(snakemake.log[0]), running(snakemake.params.step) as job:
    choose_videos(job.inputs.sentences, job.output, job.params.max_sentences, job.params.min_coverage)
