"""Read a user's reference trees, and write them one a line, without a treebank's traces and punctuation."""

from vidgram.base.logs import logged
from vidgram.evaluation.references import read_references
from vidgram.evaluation.scoring import scored_words
from vidgram.evaluation.trees import write_trees
from vidgram.reruns.job import running

with logged(snakemake.log[0]), running(snakemake.params.step) as job:
    trees = (tree for source in job.inputs.trees for tree in read_references(source))
    convention = getattr(job.params, "convention", None)
    write_trees(scored_words(trees, convention, normalised=job.params.normalise), job.output)
