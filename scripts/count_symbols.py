"""Parse a sample of a grammar's corpus, and record what the page shows of its symbols and trees."""

from pathlib import Path

import vidgram
from vidgram.base.logs import logged
from vidgram.neural.hardware import tune_process
from vidgram.page.samples import sample_sentences
from vidgram.page.symbols import describe_grammar

with logged(snakemake.log[0]):
    inputs, params = snakemake.input, snakemake.params
    tune_process()
    parser = vidgram.load(Path(inputs.grammar).parent, precision=params.precision, allow_code=params.family)
    sentences = [sentence.words for sentence in sample_sentences(Path(inputs.dataset), params.sentences)]
    benchmarks = {
        Path(references).stem: (Path(references), Path(predictions))
        for references, predictions in zip(inputs.references, inputs.predictions, strict=True)
    }
    describe_grammar(parser.parse(sentences, **params.decoding), benchmarks, params.trees, Path(snakemake.output[0]))
