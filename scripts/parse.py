"""Parse the words of a benchmark's reference trees with one trained grammar."""

from pathlib import Path

import vidgram
from vidgram.hardware import tune_process
from vidgram.logs import logged
from vidgram.training.settings import ComputeSettings
from vidgram.trees import read_trees, write_trees

with logged(snakemake.log[0]):
    tune_process()
    compute = ComputeSettings(**snakemake.config.get("compute", {}))
    parser = vidgram.load(Path(snakemake.input.grammar).parent, device=compute.device, precision=compute.precision)
    sentences = [tree.words for tree in read_trees(Path(snakemake.input.references))]
    write_trees(parser.parse(sentences, snakemake.params.decoder), Path(snakemake.output[0]))
