# The checked config, the study's folders, and the input functions that the rules share.

import os
import re
import shlex
import sys
from pathlib import Path

from snakemake.exceptions import WorkflowError

# Jobs import the package from this checkout, so no environment needs it installed.
sys.path.insert(0, workflow.basedir)
shell.prefix(f"set -euo pipefail; export PYTHONPATH={shlex.quote(workflow.basedir)}${{{{PYTHONPATH:+:$PYTHONPATH}}}}; ")

from vidgram.errors import InputError
from vidgram.study.config import NAME, scale_size
from vidgram.study.plan import Study

try:
    study = Study(config)
except InputError as error:
    sys.exit(f"error: {error}")
settings = study.config

RESULTS = f"results/{settings.study}"
WORK = f"work/{settings.study}"
LOGS = f"logs/{settings.study}"
SYNTHETIC = "work/synthetic"

# Snakemake takes --cores at its word, and torch's threads crawl when they share a core.
if workflow.local_exec and hasattr(os, "sched_getaffinity") and workflow.resource_settings.cores:
    workflow.register_resource("_cores", min(workflow.cores, len(os.sched_getaffinity(0))))


wildcard_constraints:
    benchmark=NAME,
    corpus=NAME,
    encoder=NAME,
    punctuator=NAME,
    scale=NAME,
    system=NAME,
    group=r"[^/]+",
    seed=r"\d+",
    shard=r"\d+",


def corpus_of(wildcards):
    return settings.corpora[wildcards.corpus]


def shards(pattern, corpus, **wildcards):
    return expand(pattern, corpus=corpus, shard=range(settings.corpora[corpus].shards), **wildcards)


def trained_punctuator(wildcards):
    name = corpus_of(wildcards).punctuator
    return [f"{WORK}/punctuators/{name}"] if name and settings.punctuators[name].transcripts else []


def punctuator_of(wildcards):
    name = corpus_of(wildcards).punctuator
    return name and (trained_punctuator(wildcards) or [study.model(settings.punctuators[name].model)])[0]


def catalogues(wildcards):
    return shards(rules.catalogue_videos.output[0], wildcards.corpus) if corpus_of(wildcards).videos else []


def stores(corpus, encoder):
    """The folders that hold an encoder's features, each under the encoder's name."""
    group = study.feature_group(corpus, encoder, Path(WORK, "features", corpus))
    return shards(rules.extract_features.output[0], corpus, group=group)


def experts(wildcards):
    return settings.systems[wildcards.system].encoders


def phrase_table(wildcards):
    name = settings.systems[wildcards.system].span_encoder
    is_frozen = name and settings.span_encoders[name].kind == "frozen"
    return expand(rules.encode_phrases.output, corpus=wildcards.corpus, encoder=name) if is_frozen else []


def summaries(folders):
    return expand(rules.score_run.output, run=folders)


def rows_of(output):
    return [f"{RESULTS}/runs.csv"] if settings.redraw else summaries(study.shown_in(output))


def files_of(target):
    maker = rules.write_table if target in study.tables else rules.draw_figure
    return expand(maker.output, table=target, figure=target)


def everything():
    reports = [file for target in [*study.tables, *study.figures] for file in files_of(target)]
    if settings.redraw:
        return reports
    return [
        *reports,
        *summaries(study.runs),
        *expand(rules.summarise_corpus.output, corpus=study.harvested),
        *([f"{RESULTS}/runs.csv"] if study.runs else []),
    ]


def one_of(names):
    return "|".join(map(re.escape, names)) or "(?!)"
