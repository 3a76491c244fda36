"""Store one shard's features that were computed elsewhere."""

from pathlib import Path

from vidgram.logs import logged
from vidgram.sources.settings import SuppliedSettings
from vidgram.video.catalogue import read_catalogues
from vidgram.video.supplied import import_features

with logged(snakemake.log[0]):
    import_features(
        read_catalogues([Path(snakemake.input.catalogue)]),
        Path(snakemake.input.source),
        Path(snakemake.output[0], snakemake.wildcards.encoder),
        SuppliedSettings(**snakemake.params.settings),
    )
