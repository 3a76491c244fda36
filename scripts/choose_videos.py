"""List the videos that a corpus needs, shard by shard."""

from vidgram.corpus.wanted import choose_videos
from vidgram.logs import logged
from vidgram.reruns.job import running

with logged(snakemake.log[0]), running(snakemake.params.step) as job:
    choose_videos(job.inputs.sentences, job.output, job.params.max_sentences, job.params.min_coverage)
