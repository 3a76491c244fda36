"""Train one grounding system with one seed, resuming if an earlier attempt left a checkpoint."""

from pathlib import Path

from vidgram.grounding.settings import ClipRun
from vidgram.grounding.train import open_clips, train_comma
from vidgram.logs import logged
from vidgram.training.settings import ComputeSettings

with logged(snakemake.log[0]):
    train_comma(
        Path(snakemake.input.dataset),
        open_clips(Path(snakemake.input.clips), snakemake.input.stores),
        Path(snakemake.output.model).parent,
        ClipRun(**snakemake.params.run),
        ComputeSettings(**snakemake.config.get("compute", {})),
        seed=int(snakemake.wildcards.seed),
    )
