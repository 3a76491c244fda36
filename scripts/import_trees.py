"""Bring another tool's trees onto the words of a benchmark."""

from pathlib import Path

from vidgram.base.logs import logged
from vidgram.evaluation.outside import import_trees

with logged(snakemake.log[0]):
    references = snakemake.input.references
    import_trees(Path(snakemake.params.source), Path(references), Path(snakemake.output[0]))
