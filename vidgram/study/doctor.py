"""What a study still lacks, and the disk that it needs, found before anything is spent."""

import os
import shutil
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Literal, NamedTuple

from vidgram.reruns.inputs import Code, HubModel, Input, Text, Videos
from vidgram.reruns.step import Step
from vidgram.study.needs import inputs_of, planned_steps
from vidgram.study.plan import Study
from vidgram.subtitles.sheet import is_sheet, read_sheet
from vidgram.text.languages import usual_code

# HowTo100M has 12 TB in 1.22 million videos of 6.5 minutes, and 8/256 of them gave the paper 2.4 million sentences.
_VIDEO_BYTES_A_SENTENCE = 12e12 * 8 / 256 / 2.4e6
_VIDEO_SECONDS_A_SENTENCE = 1.22e6 * 390 * 8 / 256 / 2.4e6
_ROW_BYTES = 4 * 1000
_TEXT_BYTES_A_SENTENCE = 1000
_TREE_BYTES_A_RUN = 15e6
_SEGMENTERS = {"ja": "sudachipy", "ko": "mecab_ko", "th": "pythainlp"}


class Finding(NamedTuple):
    state: Literal["ok", "to fetch", "note", "MISSING"]
    subject: str
    detail: str = ""


def examine(study: Study) -> list[Finding]:
    steps = planned_steps(study)
    inputs = inputs_of(study, steps)
    findings = [_examine_input(study, entry) for entry in inputs]
    return [*findings, *_programs(study, steps), *_disk(study, inputs)]


def needs_ffmpeg(study: Study) -> bool:
    return any(map(_decodes, planned_steps(study)))


def check_sheets(study: Study) -> None:
    """Name a sheet's faults before any job meets them."""
    corpora = [study.config.corpora[name] for name in study.harvested]
    for name in {name for corpus in corpora for name in (*corpus.text, corpus.videos) if name}:
        if is_sheet(path := Path(study.path(name))):
            read_sheet(path)


def _decodes(step: Step) -> bool:
    listens = step.params.get("corpus", {}).get("transcriber")
    return bool(listens) or any(isinstance(entry, Videos) for entry in step.reads)


def _examine_input(study: Study, entry: Input) -> Finding:
    if isinstance(entry, HubModel):
        return _hub_model(entry.path)
    if isinstance(entry, Code):
        return _own_code(entry)
    if entry.exists():
        return Finding("ok", entry.path)
    if entry.is_generated:
        return Finding("ok", entry.path, "the example generates it")
    if entry.maker:
        return Finding("to fetch", entry.path, "the videos are downloaded into it")
    source = study.sources[entry.source] if entry.source else None
    note = f" {source.note}" if source and source.note else ""
    if source and source.address:
        return Finding("to fetch", entry.path, f"from {source.address}.{note}")
    return Finding("MISSING", entry.path, f"place it there.{note}")


def _own_code(entry: Code) -> Finding:
    """The module is looked for, and not run."""
    module = entry.path.partition(":")[0]
    if module.partition(".")[0] == "vidgram" or module in dict(entry.files()):
        return Finding("ok", entry.path)
    return Finding("MISSING", entry.path, f"no module {module} is in this folder, on PYTHONPATH or installed")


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


def _programs(study: Study, steps: list[Step]) -> Iterator[Finding]:
    """What is not installed here is missing only if no conda environment can bring it."""
    needed: dict[str, object] = {name: find_spec(name) for name in sorted(set(_libraries(study, steps)))}
    if any(map(_decodes, steps)):
        needed |= {program: shutil.which(program) for program in ("ffmpeg", "ffprobe")}
    origins = {step.params["fetch"]["origin"] for step in steps if "fetch" in step.params}
    if "yt-dlp" in origins:
        needed["yt-dlp"] = find_spec("yt_dlp")
    has_conda = bool(shutil.which("conda"))
    for name, found in needed.items():
        if found:
            yield Finding("ok", name)
        elif has_conda:
            yield Finding("note", name, "not installed here, so run with --use-conda")
        else:
            yield Finding("MISSING", name, "install it, or install conda and run with --use-conda")
    if "server" in origins and not os.environ.get("HOWTO100M_USER"):
        yield Finding("note", "HOWTO100M_USER", "not set: the video server needs it and HOWTO100M_PASSWORD, or netrc")


def _libraries(study: Study, steps: list[Step]) -> Iterator[str]:
    """Of those that the steps import, the ones that a plain install of vidgram leaves out."""
    for step in steps:
        if any(study.config.encoders[name].environment == "video" for name in step.params.get("encoders", ())):
            yield "torchvision"
        if step.params.get("detector"):
            yield "timm"
        if "model" in step.inputs:
            yield "benepar"
        languages = {
            usual_code(entry.language) for entry in step.reads if isinstance(entry, Text) and not entry.tokenized
        }
        yield from (library for language, library in _SEGMENTERS.items() if language in languages)


def _disk(study: Study, inputs: list[Input]) -> Iterator[Finding]:
    config = study.config
    absent = [study.sources[entry.source] for entry in inputs if entry.source and not entry.exists()]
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
