"""From the plain values and paths that a study hands to a job, to the task that `teach` and `train` take."""

from collections.abc import Sequence
from pathlib import Path
from types import SimpleNamespace

from vidgram.datasets.dataset import Dataset
from vidgram.matching.settings import MatcherSettings
from vidgram.neural.compute import ComputeSettings
from vidgram.recipes.settings import TrainingSettings
from vidgram.recipes.task import Task
from vidgram.video.clips import Clips


def task_of(params: SimpleNamespace, inputs: SimpleNamespace, depends_on: Sequence[str]) -> Task:
    """`params` and `inputs` are those of a step that teaches or trains. Only training has a matcher and phrases."""
    matcher = getattr(params, "matcher", None)
    encoders = zip(params.experts, inputs.clips, params.stores, strict=True)
    return Task(
        Dataset(inputs.dataset[0]),
        TrainingSettings(**params.training),
        ComputeSettings(**params.compute),
        seed=params.seed,
        scale=params.sentences,
        language=params.language,
        matcher=matcher and MatcherSettings(**matcher),
        clips=[Clips(index, [Path(shard, name) for shard in shards]) for name, index, shards in encoders],
        phrases=next(iter(getattr(inputs, "phrases", ())), None),
        depends_on=depends_on,
    )
