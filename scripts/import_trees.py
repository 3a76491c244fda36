"""Bring another tool's trees onto the words of a benchmark."""

from pathlib import Path

from vidgram.base.logs import logged
from vidgram.evaluation.outside import import_trees
from vidgram.reruns.ledger import results

with logged(snakemake.log[0]):
    references = results(snakemake.input).references
    import_trees(Path(snakemake.params.source), Path(references), Path(snakemake.output[0]))
