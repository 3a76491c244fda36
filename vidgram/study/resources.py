"""The memory and time that a job asks a cluster for. They are generous guesses, and double on each retry."""

from collections.abc import Iterable
from pathlib import Path

from vidgram.base.files import read_record

MAX_MINUTES = 24 * 60
"""Few clusters grant more, and the long jobs resume."""

SENTENCES_A_MINUTE = {"c-pcfg": 12_000, "ptc-pcfg": 6_000, "mmc-pcfg": 3_000}
VIDEO_SECONDS_A_MINUTE = 600
"""For one encoder."""


def grown(amount: float, attempt: int, limit: float = float("inf")) -> int:
    return round(min(amount * 2 ** (attempt - 1), limit))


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
