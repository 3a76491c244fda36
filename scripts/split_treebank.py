"""Split a treebank into test trees, development trees, and text to train on."""

from vidgram.base.logs import log, logged
from vidgram.harvest.treebank.settings import SplitSettings
from vidgram.harvest.treebank.split import split_treebank
from vidgram.reruns.job import running

with logged(snakemake.log[0]), running(snakemake.params.step) as job:
    report = split_treebank(job.inputs.trees, job.output, SplitSettings(**job.params.split), job.inputs.words_only)
    log.info("%s", "\n".join(report.drop_lines()))
