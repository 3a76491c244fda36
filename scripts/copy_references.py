"""Read a user's reference trees, and write them one a line, without a treebank's traces and punctuation."""

from pathlib import Path

from vidgram.logs import logged
from vidgram.treebank import spoken
from vidgram.trees import read_trees, write_trees

with logged(snakemake.log[0]):
    trees = (tree for file in snakemake.input for tree in read_trees(Path(file)))
    write_trees(spoken(trees, normalised=snakemake.params.normalise), Path(snakemake.output[0]))
