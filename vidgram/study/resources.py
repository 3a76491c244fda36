"""The memory and time that a job asks a cluster for. They are generous guesses."""

from collections.abc import Iterable
from pathlib import Path

from vidgram.base.files import read_record

MAX_MINUTES = 24 * 60
"""Few clusters grant more, and the long jobs resume."""
MAX_MEGABYTES = 64_000
"""A larger request may fit no node."""

SENTENCES_A_MINUTE = {"c-pcfg": 12_000, "ptc-pcfg": 6_000, "mmc-pcfg": 3_000, "teacher": 6_000}
VIDEO_SECONDS_A_MINUTE = 600
"""For one encoder."""


def minutes_to_ask(estimate: float, attempt: int) -> int:
    """Every retry doubles it, since a job that heeds the warning before its limit ends like any other that fails."""
    return round(min(estimate * 2 ** (attempt - 1), MAX_MINUTES))


def memory_to_ask(megabytes: float, times_out_of_memory: int) -> int:
    return round(max(megabytes, min(megabytes * 2**times_out_of_memory, MAX_MEGABYTES)))


def megabytes(paths: Iterable[str]) -> float:
    """The size of these files, and of those directly in these folders. What is yet to be made counts as nothing."""
    files = (file for path in map(Path, paths) for file in (path.iterdir() if path.is_dir() else [path]))
    return sum(file.stat().st_size for file in files if file.is_file()) / 1e6


def training_minutes(model: str, sentences: int | None, epochs: int, dataset: str) -> float:
    summary = Path(dataset, "summary.json")
    if sentences is None:
        sentences = read_record(summary, "dataset-summary", 1)["sentences"] if summary.exists() else 0
    return sentences * epochs / SENTENCES_A_MINUTE[model]


def extraction_minutes(catalogue: str, encoders: int) -> float:
    videos = read_record(Path(catalogue), "catalogue", 1)["videos"] if Path(catalogue).exists() else []
    return sum(video["duration"] or 0 for video in videos) * encoders / VIDEO_SECONDS_A_MINUTE
