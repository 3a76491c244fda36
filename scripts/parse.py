"""Parse the words of each benchmark's reference trees with one trained grammar."""

from pathlib import Path

import vidgram
from vidgram.base.logs import logged
from vidgram.evaluation.trees import read_trees, write_trees
from vidgram.neural.hardware import tune_process

with logged(snakemake.log[0]):
    inputs, params = snakemake.input, snakemake.params
    tune_process()
    parser = vidgram.load(Path(inputs.grammar).parent, precision=params.precision, allow_code=params.family)
    for references, output in zip(inputs.references, snakemake.output, strict=True):
        sentences = [tree.words for tree in read_trees(Path(references))]
        write_trees(parser.parse(sentences, **params.decoding), Path(output))
