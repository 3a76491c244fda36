"""Teach the English punctuator to use timing, choose its thresholds, and score it."""

from pathlib import Path

from vidgram.base.logs import logged
from vidgram.punctuators.finish_english import finish_english

with logged(snakemake.log[0]):
    finish_english(Path(snakemake.input.examples), Path(snakemake.input.reader), Path(snakemake.output[0]))
