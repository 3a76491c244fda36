"""Store a frozen text encoder's vector for each distinct short span of a corpus."""

from pathlib import Path

from vidgram.corpus.dataset import Dataset
from vidgram.hardware import choose
from vidgram.logs import logged
from vidgram.matching.phrases import TextTower, encode_phrases
from vidgram.training.settings import ComputeSettings

with logged(snakemake.log[0]):
    compute = ComputeSettings(**snakemake.config.get("compute", {}))
    tower = TextTower(snakemake.params.weights, choose(compute.device, compute.precision))
    encode_phrases(Dataset(Path(snakemake.input.dataset)), tower, Path(snakemake.output[0]), snakemake.params.sentences)
