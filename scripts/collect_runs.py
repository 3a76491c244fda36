"""Join the runs' summary rows into runs.csv."""

from pathlib import Path

from vidgram.base.logs import logged
from vidgram.report.rows import merge_rows

with logged(snakemake.log[0]):
    merge_rows(map(Path, snakemake.input), Path(snakemake.output[0]))
