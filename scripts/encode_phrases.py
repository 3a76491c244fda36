"""Store a frozen text encoder's vector for each distinct short span of a corpus."""

from vidgram.base.logs import logged
from vidgram.datasets.dataset import Dataset
from vidgram.matching.phrases import TextTower, encode_phrases
from vidgram.neural.compute import ComputeSettings
from vidgram.neural.hardware import choose
from vidgram.reruns.job import running

with logged(snakemake.log[0]), running(snakemake.params.step) as job:
    compute = ComputeSettings(**job.params.compute)
    tower = TextTower(job.params.weights, choose(compute.device, compute.precision))
    encode_phrases(Dataset(job.inputs.dataset[0]), tower, job.output, job.params.sentences)
