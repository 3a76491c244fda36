"""Parse a benchmark's captions with Benepar."""

from pathlib import Path

from vidgram.logs import logged
from vidgram.references import parse_references

with logged(snakemake.log[0]):
    parse_references(Path(snakemake.input.sentences), Path(snakemake.input.model), Path(snakemake.output[0]))
