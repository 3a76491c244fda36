"""Write a teacher's own best trees for the words of each benchmark."""

from vidgram.base.logs import logged
from vidgram.recipes.jobs import task_of
from vidgram.recipes.teaching import parse_by_teacher
from vidgram.reruns.job import running
from vidgram.teachers.settings import TeacherSettings

with logged(snakemake.log[0]), running(snakemake.params.step) as job:
    task = task_of(job.params, job.inputs, job.depends_on)
    references = dict(zip(job.params.benchmarks, job.inputs.references, strict=True))
    parse_by_teacher(task, TeacherSettings(**job.params.teacher), references, job.output)
