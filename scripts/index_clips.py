"""Record which rows of an encoder's features belong to each sentence."""

from pathlib import Path

from vidgram.corpus.dataset import SENTENCES
from vidgram.corpus.sentences import read_sentences
from vidgram.logs import logged
from vidgram.video.clips import index_clips

with logged(snakemake.log[0]):
    index_clips(
        read_sentences(Path(snakemake.input.dataset, SENTENCES)),
        [Path(shard, snakemake.wildcards.encoder) for shard in snakemake.input.stores],
        Path(snakemake.output[0]),
    )
