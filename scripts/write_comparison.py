"""Set our numbers beside the paper's, and judge its claims."""

from pathlib import Path

from vidgram.base.logs import logged
from vidgram.report.comparison import write_comparison

with logged(snakemake.log[0]):
    write_comparison(map(Path, snakemake.input), *map(Path, snakemake.output), corpus=snakemake.params.corpus)
