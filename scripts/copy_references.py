"""Read a user's reference trees, and write them one a line."""

from pathlib import Path

from vidgram.logs import logged
from vidgram.treebank import normalise
from vidgram.trees import read_trees, write_trees

with logged(snakemake.log[0]):
    trees = (tree for file in snakemake.input for tree in read_trees(Path(file)))
    write_trees(map(normalise, trees) if snakemake.params.normalise else trees, Path(snakemake.output[0]))
