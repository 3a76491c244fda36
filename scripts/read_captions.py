"""Tokenise a benchmark's captions, for Benepar or for the package's brackets."""

from vidgram.base.logs import logged
from vidgram.datasets.benchmarks import read_captions
from vidgram.reruns.job import running
from vidgram.text.sentences import write_sentences

with logged(snakemake.log[0]), running(snakemake.params.step) as job:
    write_sentences(read_captions(job.inputs.captions[0], **job.params.captions), job.output)
