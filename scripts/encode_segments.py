"""Store one encoder's grids for the segments of a pointing benchmark."""

from pathlib import Path

from vidgram.base.logs import logged
from vidgram.grounding.interactions import read_segments
from vidgram.grounding.pointing import encode_segments
from vidgram.media.settings import DecodingSettings
from vidgram.neural.compute import ComputeSettings
from vidgram.neural.hardware import choose
from vidgram.reruns.job import running
from vidgram.video.catalogue import read_catalogues
from vidgram.video.settings import EncoderSettings

with logged(snakemake.log[0]), running(snakemake.params.step) as job:
    compute = ComputeSettings(**job.params.compute)
    encode_segments(
        read_segments(*job.inputs.annotations),
        read_catalogues(job.inputs.catalogue),
        Path(job.params.folder),
        EncoderSettings(**job.params.encoder),
        job.output,
        DecodingSettings(**job.params.decoding),
        choose(compute.device, compute.precision),
    )
