"""Write the synthetic videos, captions and boxes of the example for grounding."""

from pathlib import Path
from tempfile import TemporaryDirectory

from vidgram.example.crowds import generate_crowds
from vidgram.example.settings import CROWD_PARTS, CROWDS
from vidgram.logs import logged

with logged(snakemake.log[0]), TemporaryDirectory(dir=CROWDS) as scratch:
    generate_crowds(Path(scratch))
    for part in CROWD_PARTS:
        Path(scratch, part).replace(Path(CROWDS, part))
