"""Fit the weights of the cues on treebanks of Universal Dependencies."""

from pathlib import Path

from vidgram.base.logs import logged
from vidgram.teachers.fitting import fit_weights

with logged(snakemake.log[0]):
    fit_weights([Path(file) for file in snakemake.params.files], Path(snakemake.output[0]))
