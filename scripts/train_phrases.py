"""Train one phrase grounding system with one seed, resuming from any checkpoint."""

from pathlib import Path

from vidgram.grounding.flickr.captions import Captions
from vidgram.grounding.flickr.train import train_phrases
from vidgram.grounding.settings import AttentionSettings, PhraseTraining
from vidgram.logs import logged
from vidgram.training.settings import ComputeSettings
from vidgram.video.store import read_store

with logged(snakemake.log[0]):
    train_phrases(
        Captions(Path(snakemake.input.captions)),
        read_store(Path(snakemake.input.regions)),
        Path(snakemake.output.model).parent,
        model=AttentionSettings(**snakemake.params.run["model"]),
        training=PhraseTraining(**snakemake.params.run["training"]),
        compute=ComputeSettings(**snakemake.config.get("compute", {})),
        seed=int(snakemake.wildcards.seed),
    )
