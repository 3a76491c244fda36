"""Store one teacher's span scores for a corpus, scale and seed."""

from pathlib import Path

from vidgram.base.logs import logged
from vidgram.recipes.jobs import task_of
from vidgram.recipes.teaching import teach
from vidgram.reruns.job import running
from vidgram.teachers.settings import TeacherSettings

with logged(snakemake.log[0]), running(snakemake.params.step) as job:
    task = task_of(job.params, job.inputs, job.depends_on)
    teach(task, TeacherSettings(**job.params.teacher), job.output, Path(job.params.scratch))
