"""Give the words of a benchmark's reference trees a baseline's trees, or the ceiling's."""

from pathlib import Path

from vidgram.base.logs import logged
from vidgram.evaluation.baselines import untrained_trees
from vidgram.evaluation.trees import read_trees, write_trees

with logged(snakemake.log[0]):
    inputs = snakemake.input
    references = read_trees(Path(inputs.references))
    trees = untrained_trees(snakemake.wildcards.baseline, references, int(snakemake.wildcards.seed))
    write_trees(trees, Path(snakemake.output[0]))
