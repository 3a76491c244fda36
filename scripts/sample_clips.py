"""Choose a few sentences of a corpus for the page, and cut their frames."""

from pathlib import Path

from vidgram.base.logs import logged
from vidgram.page.clips import sample_clips

with logged(snakemake.log[0]):
    inputs, params = snakemake.input, snakemake.params
    sample_clips(
        Path(inputs.dataset),
        [Path(catalogue) for catalogue in inputs.catalogues],
        params.folder and Path(params.folder),
        params.clips,
        Path(snakemake.output[0]),
    )
