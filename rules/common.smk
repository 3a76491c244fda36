# The checked config, the study's folders, and the input functions that the rules share.

import os
import re
import shlex
import sys
from contextlib import contextmanager
from pathlib import Path

sys.path.insert(0, workflow.basedir)

from vidgram.base.collector import IS_JOB
from vidgram.base.errors import InputError
from vidgram.base.settings import NAME
from vidgram.media.programs import require
from vidgram.study import jobs as planning
from vidgram.study import resources as guess
from vidgram.study.doctor import check_sheets, needs_ffmpeg
from vidgram.study.layers import load_study


@contextmanager
def refusals():
    """What the user can fix ends the workflow with one message."""
    try:
        yield
    except (InputError, OSError) as error:
        sys.exit(f"error: {error}")


with refusals():
    study = load_study(workflow.config_settings.config, workflow.overwrite_configfiles)
    check_sheets(study)
settings = study.config
config.update(settings.model_dump(include={"compute", "video"}))

RESULTS = f"results/{settings.study}"
WORK = f"work/{settings.study}"
LOGS = f"logs/{settings.study}"
REPORT_ONLY = settings.redraw or settings.finished_only

# Jobs import the package from this checkout, so no environment needs it installed.
# A user's own encoder may lie in the folder that the study runs in.
own_code = any(":" in entry.kind for entry in (*settings.encoders.values(), *settings.span_encoders.values()))
exports = f"PYTHONPATH={shlex.quote(workflow.basedir)}{':.' * own_code}${{{{PYTHONPATH:+:$PYTHONPATH}}}}"
if settings.compute.device == "cpu":
    exports += " CUDA_VISIBLE_DEVICES="
shell.prefix(f"set -euo pipefail; export {IS_JOB}=1 {exports}; ")

# Snakemake finds its locks by a pattern that holds this folder's path, in which it would take a brace for a wildcard.
if "{" in os.getcwd():
    from snakemake.persistence import file as records
    from snakemake.utils import listfiles

    records.listfiles = lambda pattern: listfiles(os.path.relpath(pattern))

# Snakemake takes --cores at its word, and torch's threads crawl when they share a core.
if workflow.local_exec and hasattr(os, "sched_getaffinity") and workflow.resource_settings.cores:
    workflow.register_resource("_cores", min(workflow.cores, len(os.sched_getaffinity(0))))


include: "cluster.smk"


onstart:
    with refusals():
        if not REPORT_ONLY and not workflow.deployment_settings.deployment_method and needs_ffmpeg(study):
            require("ffmpeg", "ffprobe")
        if IN_CONTAINERS:
            prepare_containers()
        prepare_steps()


wildcard_constraints:
    benchmark=NAME,
    corpus=NAME,
    encoder=NAME,
    scale=NAME,
    system=NAME,
    group=r"[^/]+",
    seed=r"\d+",
    shard=r"\d+",


def one_of(names):
    return "|".join(map(re.escape, names)) or "(?!)"


def corpus_of(wildcards):
    return settings.corpora[wildcards.corpus]


def paths(made):
    return [step.path for step in made]


def catalogues(wildcards):
    return done(paths(steps.catalogues(wildcards.corpus)))


def family(system, corpus):
    return planning.family(study, system, corpus)


def targets():
    """The files of each table and figure, and the runs that it shows, by its name."""
    named = {}
    for name, table in study.tables.items():
        named[name] = expand(rules.write_table.output, table=name), study.shown_in(table)
    for name, figure in study.figures.items():
        named[name] = expand(rules.draw_figure.output, figure=name), study.shown_in(figure)
    for name, figure in {} if REPORT_ONLY else study.tree_figures.items():
        named[name] = expand(rules.draw_trees.output, figure=name), study.panels(figure)
    if settings.comparison:
        named["comparison"] = list(rules.write_comparison.output), list(study.runs)
    return named


def everything():
    files = [file for outputs, _ in targets().values() for file in outputs]
    files += [f"{RESULTS}/runs.csv"] if study.runs else []
    with refusals():
        return [*files, *wanted.corpora(), *rows_of(study.runs), *lineage(study.runs)]
