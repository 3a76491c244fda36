"""Train a punctuator on punctuated transcripts, and score it on held-out videos."""

from vidgram.base.logs import logged
from vidgram.punctuators.train_classifier import train_punctuator
from vidgram.reruns.job import running
from vidgram.subtitles.settings import HarvestSettings, PunctuatorTraining

with logged(snakemake.log[0]), running(snakemake.params.step) as job:
    train_punctuator(
        job.inputs.text,
        job.output,
        HarvestSettings(**job.params.harvest),
        PunctuatorTraining(**job.params.training),
    )
