"""What a study still lacks, and the disk that it needs, found before anything is spent."""

import os
import shutil
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Literal, NamedTuple

from vidgram.example.settings import FOLDER, PARTS
from vidgram.study.plan import Study
from vidgram.subtitles.sheet import is_sheet, read_sheet

# HowTo100M has 12 TB in 1.22 million videos of 6.5 minutes, and 8/256 of them gave the paper 2.4 million sentences.
_VIDEO_BYTES_A_SENTENCE = 12e12 * 8 / 256 / 2.4e6
_VIDEO_SECONDS_A_SENTENCE = 1.22e6 * 390 * 8 / 256 / 2.4e6
_ROW_BYTES = 4 * 1000
_TEXT_BYTES_A_SENTENCE = 1000
_TREE_BYTES_A_RUN = 15e6


class Finding(NamedTuple):
    state: Literal["ok", "to fetch", "note", "MISSING"]
    subject: str
    detail: str = ""


def examine(study: Study) -> list[Finding]:
    files, models = _needs(study)
    inputs = [_file(study, name) for name in files]
    return [*inputs, *map(_hub_model, models), *_programs(study), *_disk(study, files)]


def needs_ffmpeg(study: Study) -> bool:
    corpora = (study.config.corpora[name] for name in study.harvested)
    return any(corpus.videos or corpus.transcriber for corpus in corpora)


def check_sheets(study: Study) -> None:
    """Name a sheet's faults before any job meets them."""
    corpora = [study.config.corpora[name] for name in study.harvested]
    for name in {name for corpus in corpora for name in (*corpus.text, corpus.videos) if name}:
        if is_sheet(path := Path(study.path(name))):
            read_sheet(path)


def _needs(study: Study) -> tuple[list[str], list[str]]:
    """The names in the data folder, and the models of a hub, that `all` reads."""
    config = study.config
    files: set[str | None] = set()
    models: set[str | None] = set()
    for name in study.harvested:
        corpus = config.corpora[name]
        files |= {*corpus.text, corpus.captions.file if corpus.captions else None, corpus.exclude_youcook2}
        files.add(None if corpus.fetch else corpus.videos)
        models.add(corpus.transcriber)
        if corpus.punctuator:
            punctuator = config.punctuators[corpus.punctuator]
            files |= set(punctuator.transcripts)
            models |= {punctuator.model, punctuator.training.base_model}
        for expert in study.experts(name) | set(list(corpus.supplied)[:1]):
            if expert in corpus.supplied:
                files.add(corpus.supplied[expert].path)
            else:
                files |= set(study.encoder_files(expert).values())
                models.add(config.encoders[expert].weights)
    for name in {run.system for run in study.runs.values() if run.corpus}:
        files |= set(study.matcher_files(name))
        if encoder := config.systems[name].span_encoder:
            models.add(config.span_encoders[encoder].weights)
    for benchmark in (config.benchmarks[name] for names in study.benchmarks.values() for name in names):
        if benchmark.captions and not benchmark.trees:
            files |= {benchmark.captions.file, benchmark.benepar}
        files.add(benchmark.trees)
    files |= {model for model in models if model and study.is_local(model)}
    return sorted(filter(None, files)), sorted(filter(None, models - files))


def _file(study: Study, name: str) -> Finding:
    path, source = study.path(name), study.sources.get(name)
    if Path(path).exists():
        return Finding("ok", path)
    if Path(study.config.data) == Path(FOLDER) and name in PARTS:
        return Finding("ok", path, "the example generates it")
    if source and source.address:
        return Finding("to fetch", path, " ".join(filter(None, [f"from {source.address}.", source.note])))
    return Finding("MISSING", path, " ".join(filter(None, ["place it there.", source.note if source else None])))


def _hub_model(name: str) -> Finding:
    from huggingface_hub import try_to_load_from_cache
    from huggingface_hub.errors import HFValidationError

    try:
        cached = isinstance(try_to_load_from_cache(name, "config.json"), str)
    except HFValidationError:
        return Finding("MISSING", name, "neither a folder in the data nor a model's name")
    return (
        Finding("ok", name, "in the Hugging Face cache") if cached else Finding("to fetch", name, "from Hugging Face")
    )


def _programs(study: Study) -> Iterator[Finding]:
    """What is not installed here is missing only if no conda environment can bring it."""
    config, has_conda = study.config, bool(shutil.which("conda"))
    corpora = {name: config.corpora[name] for name in study.harvested}
    needed: dict[str, object] = {}
    if needs_ffmpeg(study):
        needed |= {program: shutil.which(program) for program in ("ffmpeg", "ffprobe")}
    extracted = {expert for name, corpus in corpora.items() for expert in study.experts(name) - set(corpus.supplied)}
    if any(config.encoders[name].environment == "video" for name in extracted):
        needed["torchvision"] = find_spec("torchvision")
    if any(not config.benchmarks[name].trees for names in study.benchmarks.values() for name in names):
        needed["benepar"] = find_spec("benepar")
    origins = {corpus.fetch.origin for corpus in corpora.values() if corpus.fetch}
    if "yt-dlp" in origins:
        needed["yt-dlp"] = find_spec("yt_dlp")
    for name, found in needed.items():
        if found:
            yield Finding("ok", name)
        elif has_conda:
            yield Finding("note", name, "not installed here, so run with --use-conda")
        else:
            yield Finding("MISSING", name, "install it, or install conda and run with --use-conda")
    if "server" in origins and not os.environ.get("HOWTO100M_USER"):
        yield Finding("note", "HOWTO100M_USER", "not set: the video server needs it and HOWTO100M_PASSWORD, or netrc")


def _disk(study: Study, files: list[str]) -> Iterator[Finding]:
    config = study.config
    absent = [study.sources[name] for name in files if name in study.sources and not Path(study.path(name)).exists()]
    parts = dict.fromkeys(["downloads", "videos", "features", "text", "runs"], 0.0)
    parts["downloads"] = sum(source.size or 0 for source in absent)
    unknown = [source.name for source in absent if not source.size]
    for name in study.harvested:
        corpus = config.corpora[name]
        if not (sentences := study.max_sentences(name)):
            unknown.append(f"the text and features of {name}")
            continue
        sentences = round(sentences / (corpus.min_coverage or 1))
        parts["text"] += sentences * _TEXT_BYTES_A_SENTENCE
        parts["videos"] += sentences * _VIDEO_BYTES_A_SENTENCE * bool(corpus.fetch)
        encoders = (config.encoders.get(expert) for expert in study.experts(name))
        rows_a_second = sum(entry.fps / entry.frames if entry else 1 for entry in encoders)
        parts["features"] += sentences * _VIDEO_SECONDS_A_SENTENCE * rows_a_second * _ROW_BYTES
    for run in study.runs.values():
        if run.corpus:
            grammar = study.training(run.system, run.corpus).grammar
            weights = grammar.vocabulary_size * (grammar.embedding_size + grammar.symbol_size) + 8e6
            parts["runs"] += 4 * weights + _TREE_BYTES_A_RUN

    total, free = sum(parts.values()), shutil.disk_usage(".").free
    shares = ", ".join(f"{name} {size / 1e9:,.1f}" for name, size in parts.items() if size)
    detail = f"roughly {total / 1e9:,.1f} GB in all ({shares or 'nothing'}); {free / 1e9:,.0f} GB is free here"
    yield Finding("ok" if total < free else "MISSING", "disk", detail)
    if unknown:
        yield Finding("note", "disk", f"not counted, since their size is unknown: {', '.join(unknown)}")
