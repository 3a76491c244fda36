"""Draw one sentence's trees from several systems beside its reference."""

from pathlib import Path

from vidgram.base.logs import logged
from vidgram.report.settings import TreeFigureSettings
from vidgram.report.trees import describe_panels, draw_trees

with logged(snakemake.log[0]):
    inputs = snakemake.input
    settings = TreeFigureSettings(**snakemake.params.figure)
    titles, note = describe_panels(map(Path, inputs.rows), settings)
    panels = list(zip(titles, map(Path, inputs.predictions), strict=True))
    draw_trees(Path(inputs.references), panels, settings, note, *map(Path, snakemake.output))
