"""Put a teacher's trees for one benchmark where those of every other run lie."""

import shutil
from pathlib import Path

from vidgram.base.logs import logged

with logged(snakemake.log[0]):
    output = Path(snakemake.output[0])
    shutil.copyfile(Path(snakemake.input[0], output.name), output)
