"""Write the synthetic example's videos, subtitles, transcripts and reference trees."""

from vidgram.base.logs import logged
from vidgram.example.generate import generate_example
from vidgram.example.settings import PARTS, ExampleSettings
from vidgram.reruns.job import running

with logged(snakemake.log[0]), running(snakemake.params.step) as job:
    made = job.output.with_name("made")
    generate_example(made, ExampleSettings(**job.params.settings))
    for part, output in zip(PARTS, job.outputs, strict=True):
        (made / part).replace(output)
