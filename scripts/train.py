"""Train one system on one scale with one seed, resuming if an earlier attempt left a checkpoint."""

from vidgram.base.commit import commit
from vidgram.base.logs import log, logged
from vidgram.recipes.jobs import task_of
from vidgram.recipes.run import train
from vidgram.reruns.job import running

with logged(snakemake.log[0]), running(snakemake.params.step) as job:
    log.info("Training with vidgram at %s.", commit())
    train(task_of(job.params, job.inputs, job.depends_on), job.output.parent, job.inputs.teachers)
