"""Fine-tune the part of the English punctuator that reads words."""

from pathlib import Path

from vidgram.base.logs import logged
from vidgram.punctuators.settings import ReaderTraining
from vidgram.punctuators.train_reader import train_reader

with logged(snakemake.log[0]):
    train_reader(Path(snakemake.input[0]), Path(snakemake.output[0]), ReaderTraining(**snakemake.params.training))
