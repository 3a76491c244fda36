"""Store one shard's features for each encoder of a group."""

from pathlib import Path

from vidgram.files import atomic
from vidgram.hardware import choose
from vidgram.logs import logged
from vidgram.training.settings import ComputeSettings
from vidgram.video.extract import extract_features
from vidgram.video.settings import DecodingSettings, EncoderSettings

with logged(snakemake.log[0]):
    output, encoders = Path(snakemake.output[0]), snakemake.params.encoders
    compute = ComputeSettings(**snakemake.config.get("compute", {}))
    with atomic(output) as folder:
        extract_features(
            Path(snakemake.input.catalogue),
            Path(snakemake.params.folder),
            {name: EncoderSettings(**entry) for name, entry in encoders.items()},
            {name: folder / name for name in encoders},
            DecodingSettings(**snakemake.config.get("video", {})),
            choose(compute.device, compute.precision),
            resume=output.with_suffix(".resume"),
        )
