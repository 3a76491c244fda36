"""Train a punctuator on punctuated transcripts, and score it on held-out videos."""

from pathlib import Path

from vidgram.corpus.settings import HarvestSettings, PunctuatorTraining
from vidgram.corpus.train_punctuator import train_punctuator
from vidgram.logs import logged

with logged(snakemake.log[0]):
    train_punctuator(
        snakemake.input,
        Path(snakemake.output[0]),
        HarvestSettings(**snakemake.params.harvest),
        PunctuatorTraining(**snakemake.params.training),
    )
