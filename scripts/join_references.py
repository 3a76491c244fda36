"""Put a benchmark's captions into the package's brackets for them."""

from vidgram.base.logs import logged
from vidgram.datasets.brackets import packaged_brackets
from vidgram.evaluation.treebank import spoken
from vidgram.evaluation.trees import write_trees
from vidgram.reruns.job import running
from vidgram.text.sentences import read_sentences

with logged(snakemake.log[0]), running(snakemake.params.step) as job:
    captions = [caption.words for caption in read_sentences(job.inputs.sentences[0])]
    trees = packaged_brackets()[job.params.name].joined(captions, job.params.place)
    write_trees(spoken(trees, normalised=job.params.normalise), job.output)
