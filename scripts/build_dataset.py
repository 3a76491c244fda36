"""Join a corpus's shards into the arrays that every model, scale and seed trains on."""

from pathlib import Path

from vidgram.corpus.dataset import build_dataset
from vidgram.corpus.sentences import read_sentences
from vidgram.logs import logged
from vidgram.video.catalogue import read_catalogues

with logged(snakemake.log[0]):
    catalogue = read_catalogues(map(Path, snakemake.input.catalogues))
    catalogue.check_coverage(snakemake.params.min_coverage)
    build_dataset(
        (sentence for shard in snakemake.input.sentences for sentence in read_sentences(Path(shard))),
        Path(snakemake.output[0]),
        max_words=snakemake.params.max_words,
        max_sentences=snakemake.params.max_sentences,
        durations={entry.video: entry.duration for entry in catalogue.entries} or None,
    )
