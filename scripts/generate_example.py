"""Write the synthetic example's videos, subtitles, transcripts and reference trees."""

from pathlib import Path
from tempfile import TemporaryDirectory

from vidgram.example.generate import generate_example
from vidgram.example.settings import FOLDER, PARTS, ExampleSettings
from vidgram.logs import logged

with logged(snakemake.log[0]), TemporaryDirectory(dir=FOLDER) as scratch:
    generate_example(Path(scratch, "example"), ExampleSettings(**snakemake.params.settings))
    for part in PARTS:
        Path(scratch, "example", part).replace(Path(FOLDER, part))
