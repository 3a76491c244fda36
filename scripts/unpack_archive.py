"""Unpack a model, or the files that vidgram reads of a Pentathlon release."""

from pathlib import Path

from vidgram.corpus.pentathlon import unpack_release
from vidgram.logs import logged
from vidgram.sources.archives import unpack

with logged(snakemake.log[0]):
    unpacker = unpack_release if snakemake.wildcards.kind == "release" else unpack
    unpacker(Path(snakemake.input[0]), Path(snakemake.output[0]))
