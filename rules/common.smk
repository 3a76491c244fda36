# The checked config, the study's folders, and the input functions that the rules share.

import os
import re
import shlex
import sys
from functools import cache
from pathlib import Path
from types import SimpleNamespace

sys.path.insert(0, workflow.basedir)

from vidgram.corpus.sheet import is_sheet
from vidgram.errors import InputError
from vidgram.example.settings import FOLDER, PARTS
from vidgram.study import resources as guess
from vidgram.study.doctor import needs_ffmpeg
from vidgram.study.fields import NAME
from vidgram.study.folders import check_sheets, text_digest, video_digest
from vidgram.study.plan import Study
from vidgram.trees import tree_files
from vidgram.video.programs import require

try:
    study = Study(config)
    check_sheets(study)
except InputError as error:
    sys.exit(f"error: {error}")
settings = study.config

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
shell.prefix(f"set -euo pipefail; export {exports}; ")

# Snakemake takes --cores at its word, and torch's threads crawl when they share a core.
if workflow.local_exec and hasattr(os, "sched_getaffinity") and workflow.resource_settings.cores:
    workflow.register_resource("_cores", min(workflow.cores, len(os.sched_getaffinity(0))))


onstart:
    if needs_ffmpeg(study) and not REPORT_ONLY and not workflow.deployment_settings.deployment_method:
        try:
            require("ffmpeg", "ffprobe")
        except InputError as error:
            sys.exit(f"error: {error}")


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


def one_of(names):
    return "|".join(map(re.escape, names)) or "(?!)"


def memory(base, per_input_mb=0):
    return lambda w, input, attempt: guess.grown(
        base + (per_input_mb and per_input_mb * guess.megabytes(input)), attempt
    )


def minutes(estimate):
    """A job's time: 15 minutes to start, and `estimate(wildcards, input)` to work."""
    return lambda w, input, attempt: guess.grown(15 + estimate(w, input), attempt, guess.MAX_MINUTES)


def by_size(minutes_per_mb):
    return minutes(lambda w, input: minutes_per_mb * guess.megabytes(input))


def corpus_of(wildcards):
    return settings.corpora[wildcards.corpus]


def shards(pattern, corpus, **wildcards):
    return expand(pattern, corpus=corpus, shard=range(settings.corpora[corpus].shards), **wildcards)


def paths(names):
    return [study.path(name) for name in names if name]


def is_users_folder(path):
    """A sheet stands for a folder."""
    return (Path(path).is_dir() or is_sheet(Path(path))) and Path(FOLDER) not in Path(path).parents


def watched(names):
    """Inputs. A user's folder is judged by a digest of its files in the params, and not by its own date."""
    return [ancient(path) if is_users_folder(path) else path for path in paths(names)]


def text_digests(names):
    return [text_digest(path) for path in paths(names) if is_users_folder(path)]


def videos_digest(wildcards):
    corpus = corpus_of(wildcards)
    if corpus.videos and is_users_folder(folder := study.path(corpus.videos)):
        return video_digest(folder, int(wildcards.shard), corpus.shards)


def unpacked(name, kind):
    """An archive is unpacked once for all its readers. A folder is read where it lies."""
    return f"{WORK}/unpacked/{kind}/{name}" if name.endswith((".zip", ".tar.gz")) else study.path(name)


def captions_file(captions):
    return unpacked(captions.file, "release") if captions.format == "pentathlon" else study.path(captions.file)


def reference_files(name):
    path = Path(study.path(name))
    return [str(file) for file in (path.is_dir() and tree_files(path) or [path])]


def trained_punctuator(wildcards):
    name = corpus_of(wildcards).punctuator
    return [f"{WORK}/punctuators/{name}"] if name and settings.punctuators[name].transcripts else []


def punctuator_of(wildcards):
    name = corpus_of(wildcards).punctuator
    return name and (trained_punctuator(wildcards) or [study.model(settings.punctuators[name].model)])[0]


def harvest_settings(wildcards):
    corpus = corpus_of(wildcards)
    whisper = corpus.transcriber and {
        "transcriber": study.model(corpus.transcriber),
        "transcripts": f"{WORK}/transcripts",
    }
    keys = {"harvest", "captions", "captions_per_video", "share", "shards", "exclude_split"}
    return corpus.model_dump(include=keys) | (whisper or {})


def harvested_with(model):
    """The corpora whose costliest model is a `transcriber`, a `punctuator` or None."""
    return one_of(
        name
        for name, corpus in settings.corpora.items()
        if ("transcriber" if corpus.transcriber else corpus.punctuator and "punctuator") == model
    )


def catalogues(wildcards):
    corpus = corpus_of(wildcards)
    return shards(rules.catalogue_videos.output[0], wildcards.corpus) if corpus.videos or corpus.supplied else []


def video_files(wildcards):
    """What stands for the videos: the record of this shard's download, or the user's folder."""
    corpus = corpus_of(wildcards)
    return expand(rules.fetch_videos.output, **wildcards) if corpus.fetch else watched([corpus.videos])


def supplied_file(corpus, name):
    entry = settings.corpora[corpus].supplied[name]
    return study.path(entry.path) if entry.path else captions_file(settings.corpora[corpus].captions)


def supplied_settings(corpus, name):
    return settings.corpora[corpus].supplied[name].model_dump(exclude={"path", "label"})


def first_supplied(wildcards):
    return list(corpus_of(wildcards).supplied)[:1]


def stores(corpus, encoder):
    """The folders that hold an encoder's features, each under the encoder's name."""
    if encoder in settings.corpora[corpus].supplied:
        return shards(rules.import_features.output[0], corpus, encoder=encoder)
    group = study.feature_group(corpus, encoder, Path(WORK, "features", corpus))
    return shards(rules.extract_features.output[0], corpus, group=group)


def feature_environment(wildcards):
    names = {settings.encoders[name].environment for name in wildcards.group.split("+")}
    return "../envs/video.yaml" if "video" in names else "../envs/core.yaml"


def experts(wildcards):
    return settings.experts(wildcards.system, wildcards.corpus)


def phrase_table(wildcards):
    name = settings.systems[wildcards.system].span_encoder
    is_frozen = name and settings.span_encoders[name].kind == "frozen"
    return (
        expand(rules.encode_phrases.output, corpus=wildcards.corpus, scale=wildcards.scale, encoder=name)
        if is_frozen
        else []
    )


def training_minutes(wildcards, input):
    epochs = study.training(wildcards.system, wildcards.corpus).epochs
    model = settings.systems[wildcards.system].model
    return guess.training_minutes(model, study.size(wildcards.corpus, wildcards.scale), epochs, input.dataset)


def is_finished(run):
    """A run that failed to retrain keeps its old row, but has lost its grammar."""
    names = ["summary.csv", *(["grammar.json"] if study.runs[run].corpus else [])]
    return all(Path(RESULTS, "runs", run, name).exists() for name in names)


def rows_of(runs):
    if settings.redraw:
        return [f"{RESULTS}/runs.csv"]
    return [f"{RESULTS}/runs/{run}/summary.csv" for run in runs if not settings.finished_only or is_finished(run)]


def lineage(runs):
    """Every file that the rows of these runs are made from.

    A job that fails on new settings leaves no output, and Snakemake would take the old rows after it for current.
    Asking for each file makes it run that job again.
    """
    files = set()
    for folder in [] if REPORT_ONLY else runs:
        run = study.runs[folder]
        for benchmark in study.benchmarks[folder]:
            files |= {f"{RESULTS}/runs/{folder}/{benchmark}.trees", f"{WORK}/references/{benchmark}.trees"}
        if run.corpus:
            files |= {f"{RESULTS}/runs/{folder}/grammar.json", *phrase_table(run), *prepared(run.corpus, experts(run))}
    return sorted(files)


@cache
def prepared(corpus, encoders):
    names = SimpleNamespace(corpus=corpus)
    files = [*trained_punctuator(names), *shards(f"{WORK}/harvest/{{corpus}}/shard-{{shard}}.jsonl", corpus)]
    files += [*catalogues(names), f"{WORK}/datasets/{corpus}"]
    for encoder in encoders:
        files += [*stores(corpus, encoder), f"{WORK}/clips/{corpus}/{encoder}"]
    return files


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
    if not REPORT_ONLY:
        files += expand(rules.summarise_corpus.output, corpus=study.harvested)
    return [*files, *rows_of(study.runs), *lineage(study.runs)]
