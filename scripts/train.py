"""Train one system on one scale with one seed, resuming if an earlier attempt left a checkpoint."""

from pathlib import Path

from vidgram.base.commit import commit
from vidgram.base.logs import log, logged
from vidgram.datasets.dataset import Dataset
from vidgram.matching.settings import MatcherSettings
from vidgram.neural.compute import ComputeSettings
from vidgram.recipes.run import train
from vidgram.recipes.settings import TrainingSettings
from vidgram.reruns.job import running
from vidgram.video.clips import Clips

with logged(snakemake.log[0]), running(snakemake.params.step) as job:
    log.info("Training with vidgram at %s.", commit())
    inputs, params = job.inputs, job.params
    train(
        Dataset(inputs.dataset[0]),
        job.output.parent,
        TrainingSettings(**params.training),
        ComputeSettings(**params.compute),
        seed=params.seed,
        sentences=params.sentences,
        language=params.language,
        matcher=params.matcher and MatcherSettings(**params.matcher),
        clips=[
            Clips(index, [Path(shard, name) for shard in folders])
            for name, index, folders in zip(params.experts, inputs.clips, params.stores, strict=True)
        ],
        phrases=next(iter(inputs.phrases), None),
        teachers=[record.parent for record in inputs.teachers],
        replace=True,
        again=job.again,
        depends_on=job.depends_on,
    )
