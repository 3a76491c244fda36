"""Tokenise a benchmark's captions for Benepar."""

from pathlib import Path

from vidgram.corpus.benchmarks import read_captions
from vidgram.corpus.sentences import write_sentences
from vidgram.logs import logged

with logged(snakemake.log[0]):
    write_sentences(read_captions(Path(snakemake.input[0]), **snakemake.params.captions), Path(snakemake.output[0]))
