"""Record which rows of an encoder's features belong to each sentence."""

from vidgram.base.logs import logged
from vidgram.datasets.dataset import SENTENCES
from vidgram.reruns.job import running
from vidgram.text.sentences import read_sentences
from vidgram.video.clips import index_clips

with logged(snakemake.log[0]), running(snakemake.params.step) as job:
    index_clips(
        read_sentences(job.inputs.dataset[0] / SENTENCES),
        [shard / job.params.encoder for shard in job.inputs.stores],
        job.output,
    )
