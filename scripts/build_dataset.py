"""Join a corpus's shards into the arrays that every model, scale and seed trains on."""

from vidgram.base.logs import logged
from vidgram.datasets.dataset import build_dataset
from vidgram.reruns.job import running
from vidgram.text.sentences import read_sentences
from vidgram.video.catalogue import read_catalogues

with logged(snakemake.log[0]), running(snakemake.params.step) as job:
    catalogue = read_catalogues(job.inputs.catalogues)
    catalogue.check_coverage(job.params.min_coverage)
    build_dataset(
        (sentence for shard in job.inputs.sentences for sentence in read_sentences(shard)),
        job.output,
        max_words=job.params.max_words,
        max_sentences=job.params.max_sentences,
        durations={entry.video: entry.duration for entry in catalogue.entries} or None,
        never_large=job.params.never_large,
    )
