"""Train one system on one scale with one seed, resuming if an earlier attempt left a checkpoint."""

from pathlib import Path

from vidgram.corpus.dataset import Dataset
from vidgram.logs import logged
from vidgram.matching.settings import MatcherSettings
from vidgram.training.run import train
from vidgram.training.settings import ComputeSettings, TrainingSettings
from vidgram.video.clips import Clips

with logged(snakemake.log[0]):
    inputs, params = snakemake.input, snakemake.params
    train(
        Dataset(Path(inputs.dataset)),
        Path(snakemake.output.grammar).parent,
        TrainingSettings(**params.training),
        ComputeSettings(**snakemake.config.get("compute", {})),
        seed=int(snakemake.wildcards.seed),
        sentences=params.sentences,
        language=params.language,
        matcher=params.matcher and MatcherSettings(**params.matcher),
        clips=[
            Clips(Path(index), [Path(shard, name) for shard in folders])
            for name, index, folders in zip(params.experts, inputs.clips, params.stores, strict=True)
        ],
        phrases=next(map(Path, inputs.phrases), None),
        teachers=list(dict.fromkeys(Path(file).parent for file in inputs.teachers)),
    )
