"""Draw one sentence's trees from several systems beside its reference."""

from pathlib import Path

from vidgram.logs import logged
from vidgram.report.settings import TreeFigureSettings
from vidgram.report.trees import describe_panels, draw_trees

with logged(snakemake.log[0]):
    settings = TreeFigureSettings(**snakemake.params.figure)
    titles, note = describe_panels(map(Path, snakemake.input.rows), settings)
    panels = list(zip(titles, map(Path, snakemake.input.predictions), strict=True))
    draw_trees(Path(snakemake.input.references), panels, settings, note, *map(Path, snakemake.output))
