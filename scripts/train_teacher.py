"""Train one of the grammars that vote, for all the seeds and systems that share it."""

from pathlib import Path

from vidgram.corpus.dataset import Dataset
from vidgram.logs import logged
from vidgram.training.settings import ComputeSettings, TrainingSettings
from vidgram.training.teachers import train_teacher

with logged(snakemake.log[0]):
    train_teacher(
        Dataset(Path(snakemake.input.dataset)),
        Path(snakemake.output[0]).parent,
        TrainingSettings(**snakemake.params.training),
        ComputeSettings(**snakemake.config.get("compute", {})),
        number=int(snakemake.wildcards.seed),
        sentences=snakemake.params.sentences,
        language=snakemake.params.language,
    )
