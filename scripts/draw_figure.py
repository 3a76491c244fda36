"""Draw one figure of a score against scale, as PNG and PDF."""

from pathlib import Path

from vidgram.base.logs import logged
from vidgram.report.figures import draw_figure
from vidgram.report.settings import FigureSettings

with logged(snakemake.log[0]):
    draw_figure(map(Path, snakemake.input), FigureSettings(**snakemake.params.figure), *map(Path, snakemake.output))
