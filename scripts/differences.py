"""Write the table of differences between systems, with their confidence intervals."""

from pathlib import Path

from vidgram.base.logs import logged
from vidgram.report.intervals import Contrast, redraw_differences, write_differences

with logged(snakemake.log[0]):
    params, outputs = snakemake.params, map(Path, snakemake.output)
    contrasts = [Contrast(*contrast) for contrast in params.contrasts]
    if snakemake.input.trees:
        write_differences(contrasts, Path(params.runs), Path(params.references), *outputs)
    else:
        redraw_differences(contrasts, Path(snakemake.input.rows[0]), *outputs)
