"""Train a punctuator on punctuated transcripts, and score it on held-out videos."""

from vidgram.corpus.settings import HarvestSettings, PunctuatorTraining
from vidgram.corpus.train_punctuator import train_punctuator
from vidgram.logs import logged
from vidgram.reruns.job import running

with logged(snakemake.log[0]), running(snakemake.params.step) as job:
    train_punctuator(
        job.inputs.text,
        job.output,
        HarvestSettings(**job.params.harvest),
        PunctuatorTraining(**job.params.training),
    )
