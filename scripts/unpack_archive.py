"""Unpack a model, or the files that vidgram reads of a Pentathlon release."""

from vidgram.corpus.pentathlon import unpack_release
from vidgram.logs import logged
from vidgram.reruns.job import running
from vidgram.sources.archives import unpack

with logged(snakemake.log[0]), running(snakemake.params.step) as job:
    unpacker = unpack_release if job.params.kind == "release" else unpack
    unpacker(job.inputs.archive[0], job.output)
