"""Draw one sentence's trees from several systems beside its reference."""

from pathlib import Path

from vidgram.base.logs import logged
from vidgram.report.settings import TreeFigureSettings
from vidgram.report.trees import describe_panels, draw_trees
from vidgram.reruns.ledger import results

with logged(snakemake.log[0]):
    inputs = results(snakemake.input)
    settings = TreeFigureSettings(**snakemake.params.figure)
    titles, note = describe_panels(map(Path, inputs.rows), settings)
    panels = list(zip(titles, map(Path, inputs.predictions), strict=True))
    draw_trees(Path(inputs.references), panels, settings, note, *map(Path, snakemake.output))
