"""Train one phrase grounding system with one seed, resuming from any checkpoint."""

from vidgram.base.logs import logged
from vidgram.grounding.flickr.captions import Captions
from vidgram.grounding.flickr.train import train_phrases
from vidgram.grounding.settings import AttentionSettings, PhraseTraining
from vidgram.neural.compute import ComputeSettings
from vidgram.reruns.job import running
from vidgram.video.store import Store

with logged(snakemake.log[0]), running(snakemake.params.step) as job:
    train_phrases(
        Captions(job.inputs.captions[0]),
        Store(job.inputs.regions[0]),
        job.output.parent,
        model=AttentionSettings(**job.params.run["model"]),
        training=PhraseTraining(**job.params.run["training"]),
        compute=ComputeSettings(**job.params.compute),
        seed=job.params.seed,
    )
