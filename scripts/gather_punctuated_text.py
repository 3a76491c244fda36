"""Label the public speech and prose that the English punctuator learns from, and split it into parts."""

from pathlib import Path

from vidgram.base.logs import logged
from vidgram.punctuators.corpora import gather
from vidgram.punctuators.settings import SOURCES

with logged(snakemake.log[0]):
    gather(dict(zip(SOURCES, map(Path, snakemake.params.files), strict=True)), Path(snakemake.output[0]))
