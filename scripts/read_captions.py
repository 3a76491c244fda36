"""Tokenise a benchmark's captions for Benepar."""

from vidgram.corpus.benchmarks import read_captions
from vidgram.corpus.sentences import write_sentences
from vidgram.logs import logged
from vidgram.reruns.job import running

with logged(snakemake.log[0]), running(snakemake.params.step) as job:
    write_sentences(read_captions(job.inputs.captions[0], **job.params.captions), job.output)
