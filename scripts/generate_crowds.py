"""Write the synthetic videos, captions and boxes of the example for grounding."""

from vidgram.base.logs import logged
from vidgram.example.crowds import generate_crowds
from vidgram.example.settings import CROWD_PARTS
from vidgram.reruns.job import running

with logged(snakemake.log[0]), running(snakemake.params.step) as job:
    made = job.output.with_name("made")
    made.mkdir()
    generate_crowds(made)
    for part, output in zip(CROWD_PARTS, job.outputs, strict=True):
        (made / part).replace(output)
