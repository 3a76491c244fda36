"""Link another run's grammar into this run's folder."""

import os

from vidgram.base.files import atomic
from vidgram.base.logs import logged
from vidgram.reruns.job import running

with logged(snakemake.log[0]), running(snakemake.params.step) as job:
    for source, link in zip(job.params.links, job.outputs, strict=True):
        with atomic(link) as partial:
            partial.symlink_to(os.path.relpath(source, link.parent))
