"""Store one shard's features for each encoder of a group."""

from pathlib import Path

from vidgram.base.logs import logged
from vidgram.media.settings import DecodingSettings
from vidgram.neural.compute import ComputeSettings
from vidgram.neural.hardware import choose
from vidgram.reruns.job import running
from vidgram.video.extract import extract_features
from vidgram.video.settings import EncoderSettings

with logged(snakemake.log[0]), running(snakemake.params.step) as job:
    params = job.params
    compute = ComputeSettings(**params.compute)
    extract_features(
        job.inputs.catalogue[0],
        Path(params.folder),
        {name: EncoderSettings(**entry) for name, entry in params.encoders.items()},
        {name: job.output / name for name in params.encoders},
        DecodingSettings(**params.decoding),
        choose(compute.device, compute.precision),
        resume=Path(params.resume),
        depends_on=job.depends_on,
    )
