"""Count what each stage kept of a corpus, and why it dropped the rest."""

from pathlib import Path

from vidgram.base.logs import logged
from vidgram.study.summaries import summarise_corpus

with logged(snakemake.log[0]):
    inputs = snakemake.input
    summarise_corpus(
        Path(snakemake.output[0]),
        [Path(report) for report in inputs.reports],
        [Path(catalogue) for catalogue in inputs.catalogues],
        Path(inputs.dataset),
    )
