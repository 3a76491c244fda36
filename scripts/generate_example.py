"""Write the synthetic example's videos, subtitles, transcripts and reference trees."""

import shutil
from pathlib import Path

from vidgram.example.generate import generate_example
from vidgram.example.settings import ExampleSettings
from vidgram.logs import logged

with logged(snakemake.log[0]):
    folder = Path(snakemake.output[0]).parent
    # The folder appears whole, by a rename, so what Snakemake has made of it must go.
    shutil.rmtree(folder)
    generate_example(folder, ExampleSettings(**snakemake.params.settings))
