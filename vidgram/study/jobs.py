"""What the rules ask of a study in order to plan their jobs."""

import os
from collections import defaultdict
from functools import cache
from pathlib import Path

from vidgram.example.settings import FOLDER, PREFIX
from vidgram.reruns.inputs import Input
from vidgram.reruns.step import Step
from vidgram.study import resources
from vidgram.study.plan import Run, Study
from vidgram.study.steps import Steps


def harvested_with(study: Study, model: str | None) -> list[str]:
    """The corpora whose costliest model is a `transcriber`, a `punctuator` or None."""
    return [
        name
        for name, corpus in study.config.corpora.items()
        if ("transcriber" if corpus.transcriber else corpus.punctuator and "punctuator") == model
    ]


def feature_environment(study: Study, group: str) -> str:
    """The name of the environment that can run each encoder of a group."""
    names = {study.config.encoders[name].environment for name in group.split("+")}
    return "video" if "video" in names else "core"


def encoders_without_gpu(study: Study) -> list[str]:
    return [name for name, entry in study.config.encoders.items() if not entry.uses_gpu]


def family(study: Study, system: str, corpus: str) -> str:
    """The code that a system's grammar may run when it is loaded."""
    return study.training(study.config.systems[system].grammar_of or system, corpus).grammar.family


def parsed_together(study: Study) -> list[tuple[tuple[str, ...], list[str]]]:
    """Each set of benchmarks, with the folders of the grammars that parse just that set. The commonest comes first."""
    runs = defaultdict(list)
    for folder, run in study.runs.items():
        if study.has_grammar(run) and study.benchmarks[folder]:
            runs[tuple(study.benchmarks[folder])].append(folder)
    return sorted(runs.items(), key=lambda group: -len(group[1]))


def record_of(steps: Steps, run: Run) -> list[str]:
    """What tells how a run was made, if anything does: a grammar's `run.json`, or a teacher's folder."""
    return list(steps.grammar(run).outputs[-1:]) if run.corpus else []


def reads_the_example(study: Study) -> bool:
    """Whether any file that the config names may be one of the synthetic example's."""
    return FOLDER in os.path.relpath(study.path("")) or PREFIX in study.config.model_dump_json()


def training_minutes(steps: Steps, corpus: str, scale: str, system: str | None = None) -> float:
    """The minutes to ask for a system's run or, without a system, for a teacher."""
    study = steps.study
    model = study.config.systems[system].model if system else "teacher"
    epochs = study.training(system, corpus).epochs if system else 1
    return resources.training_minutes(model, study.size(corpus, scale), epochs, steps.build_dataset(corpus).path)


def megabytes_read(step: Step, *roles: str) -> float:
    """The size of these inputs of a step."""
    entries = [entry for role in roles for entry in step.inputs[role]]
    own = [entry.path for entry in entries if isinstance(entry, Input) and Path(entry.path).exists()]
    return sum(map(_own_megabytes, own)) + resources.megabytes(e.path for e in entries if e.path not in own)


@cache
def _own_megabytes(path: str) -> float:
    """Every shard asks for the size of the user's files, and they stay as they are."""
    return resources.megabytes([path])
