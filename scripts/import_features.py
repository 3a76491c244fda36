"""Store one shard's features that were computed elsewhere."""

from vidgram.base.logs import logged
from vidgram.reruns.job import running
from vidgram.sources.settings import SuppliedSettings
from vidgram.video.catalogue import read_catalogues
from vidgram.video.supplied import import_features

with logged(snakemake.log[0]), running(snakemake.params.step) as job:
    import_features(
        read_catalogues(job.inputs.catalogue),
        job.inputs.source[0],
        job.output / job.params.encoder,
        SuppliedSettings(**job.params.settings),
    )
