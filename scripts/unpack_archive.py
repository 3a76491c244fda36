"""Unpack a model, or the files that vidgram reads of a Pentathlon release."""

from vidgram.base.logs import logged
from vidgram.datasets.pentathlon import unpack_release
from vidgram.media.archives import unpack
from vidgram.reruns.job import running

with logged(snakemake.log[0]), running(snakemake.params.step) as job:
    unpacker = unpack_release if job.params.kind == "release" else unpack
    unpacker(job.inputs.archive[0], job.output)
