"""Parse a benchmark's captions with Benepar."""

from vidgram.base.logs import logged
from vidgram.datasets.benepar import parse_references
from vidgram.reruns.job import running

with logged(snakemake.log[0]), running(snakemake.params.step) as job:
    parse_references(job.inputs.sentences[0], job.inputs.model[0], job.output)
