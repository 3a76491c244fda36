"""Write one table of grounding results as CSV, Markdown and LaTeX."""

from pathlib import Path

from vidgram.base.logs import logged
from vidgram.grounding.tables import write_table

with logged(snakemake.log[0]):
    write_table(snakemake.params.table, [*map(Path, snakemake.input)], *map(Path, snakemake.output))
