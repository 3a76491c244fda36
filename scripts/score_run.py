"""Score one run on its benchmarks, and write its summary row."""

from pathlib import Path

from vidgram.base.logs import logged
from vidgram.study.summaries import summarise_run

with logged(snakemake.log[0]):
    inputs, params = snakemake.input, snakemake.params
    summarise_run(
        Path(snakemake.output[0]),
        params.description,
        next(map(Path, inputs.record), None),
        params.benchmarks,
        list(zip(map(Path, inputs.references), map(Path, inputs.predictions), strict=True)),
        params.convention,
        Path(params.dataset),
    )
