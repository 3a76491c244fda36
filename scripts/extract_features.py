"""Store one shard's features for each encoder of a group."""

from pathlib import Path

from vidgram.base.logs import logged
from vidgram.media.settings import DecodingSettings
from vidgram.neural.compute import ComputeSettings
from vidgram.reruns.job import running
from vidgram.video.extract import extract_features, hardware_for
from vidgram.video.settings import EncoderSettings

with logged(snakemake.log[0]), running(snakemake.params.step) as job:
    params = job.params
    encoders = {name: EncoderSettings(**entry) for name, entry in params.encoders.items()}
    extract_features(
        job.inputs.catalogue[0],
        Path(params.folder),
        encoders,
        {name: job.output / name for name in params.encoders},
        DecodingSettings(**params.decoding),
        hardware_for(encoders.values(), ComputeSettings(**params.compute)),
        resume=Path(params.resume),
        depends_on=job.depends_on,
    )
