"""Parse the words of a benchmark's reference trees with one trained grammar."""

from pathlib import Path

import vidgram
from vidgram.hardware import tune_process
from vidgram.logs import logged
from vidgram.reruns.ledger import results
from vidgram.trees import read_trees, write_trees

with logged(snakemake.log[0]):
    inputs, params = results(snakemake.input), snakemake.params
    tune_process()
    parser = vidgram.load(Path(inputs.grammar).parent, precision=params.precision, allow_code=params.family)
    sentences = [tree.words for tree in read_trees(Path(inputs.references))]
    write_trees(parser.parse(sentences, **params.decoding), Path(snakemake.output[0]))
