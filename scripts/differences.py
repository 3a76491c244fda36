"""Write the table of differences between systems, with their confidence intervals."""

from pathlib import Path

from vidgram.base.logs import logged
from vidgram.report.intervals import Contrast, write_differences

with logged(snakemake.log[0]):
    params = snakemake.params
    write_differences(
        [Contrast(*contrast) for contrast in params.contrasts],
        Path(params.runs),
        Path(params.references),
        *map(Path, snakemake.output),
    )
