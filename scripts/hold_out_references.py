"""Write a treebank's development or test trees, or their mirror images, as a benchmark's references."""

from vidgram.base.logs import logged
from vidgram.evaluation.kim import unwrapped
from vidgram.evaluation.trees import BLANK, write_trees
from vidgram.harvest.treebank.split import held_out_trees
from vidgram.reruns.job import running

with logged(snakemake.log[0]), running(snakemake.params.step) as job:
    trees = held_out_trees(job.inputs.split[0], job.params.part, job.params.mirrored)
    if getattr(job.params, "convention", None) == "kim":
        # The split has given a label to the treebank's outer bracket, which Kim et al. remove.
        trees = (unwrapped(tree, BLANK) for tree in trees)
    write_trees(trees, job.output)
