"""Write a treebank's development or test trees, or their mirror images, as a benchmark's references."""

from vidgram.base.logs import logged
from vidgram.evaluation.trees import write_trees
from vidgram.harvest.treebank.split import held_out_trees
from vidgram.reruns.job import running

with logged(snakemake.log[0]), running(snakemake.params.step) as job:
    write_trees(held_out_trees(job.inputs.split[0], job.params.part, job.params.mirrored), job.output)
