"""Link another run's grammar into this run's folder."""

import os
from pathlib import Path

from vidgram.logs import logged

with logged(snakemake.log[0]):
    for source, link in zip(snakemake.input, map(Path, snakemake.output), strict=True):
        link.symlink_to(os.path.relpath(source, link.parent))
