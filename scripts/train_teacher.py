"""Train one of the grammars that vote, for all the seeds and systems that share it."""

from vidgram.base.logs import logged
from vidgram.datasets.dataset import Dataset
from vidgram.neural.compute import ComputeSettings
from vidgram.recipes.settings import TrainingSettings
from vidgram.recipes.voting_grammar import train_teacher
from vidgram.reruns.job import running

with logged(snakemake.log[0]), running(snakemake.params.step) as job:
    train_teacher(
        Dataset(job.inputs.dataset[0]),
        job.output.parent,
        TrainingSettings(**job.params.training),
        ComputeSettings(**job.params.compute),
        number=job.params.seed,
        sentences=job.params.sentences,
        language=job.params.language,
        replace=True,
        again=job.again,
        depends_on=job.depends_on,
    )
