"""Read a user's reference trees, and write them one a line, without a treebank's traces and punctuation."""

from vidgram.base.logs import logged
from vidgram.evaluation.treebank import spoken
from vidgram.evaluation.trees import read_trees, tree_files, write_trees
from vidgram.reruns.job import running

with logged(snakemake.log[0]), running(snakemake.params.step) as job:
    (source,) = job.inputs.trees
    trees = (tree for file in (source.is_dir() and tree_files(source)) or [source] for tree in read_trees(file))
    write_trees(spoken(trees, normalised=job.params.normalise), job.output)
