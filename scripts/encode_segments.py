"""Store one encoder's grids for the segments of a pointing benchmark."""

from pathlib import Path

from vidgram.grounding.interactions import read_segments
from vidgram.grounding.pointing import encode_segments
from vidgram.hardware import choose
from vidgram.logs import logged
from vidgram.training.settings import ComputeSettings
from vidgram.video.catalogue import read_catalogues
from vidgram.video.settings import DecodingSettings, EncoderSettings

with logged(snakemake.log[0]):
    compute = ComputeSettings(**snakemake.config.get("compute", {}))
    encode_segments(
        read_segments(*map(Path, snakemake.input.annotations)),
        read_catalogues([Path(snakemake.input.catalogue)]),
        Path(snakemake.params.folder),
        EncoderSettings(**snakemake.params.encoder),
        Path(snakemake.output[0]),
        DecodingSettings(**snakemake.config.get("video", {})),
        choose(compute.device, compute.precision),
    )
