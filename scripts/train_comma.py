"""Train one grounding system with one seed, resuming if an earlier attempt left a checkpoint."""

from vidgram.base.logs import logged
from vidgram.grounding.settings import ClipRun
from vidgram.grounding.train import open_clips, train_comma
from vidgram.neural.compute import ComputeSettings
from vidgram.reruns.job import running

with logged(snakemake.log[0]), running(snakemake.params.step) as job:
    train_comma(
        job.inputs.dataset[0],
        open_clips(job.inputs.clips[0], job.params.stores),
        job.output.parent,
        ClipRun(**job.params.run),
        ComputeSettings(**job.params.compute),
        seed=job.params.seed,
        depends_on=job.depends_on,
    )
