"""The corpus stages at millions of generated sentences, and the workflow's plan for a million videos."""

import json
import multiprocessing
import subprocess
import sys
import time
from argparse import Namespace
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np

from benchmarks.timing import peak_resident_bytes, print_table
from vidgram.datasets.dataset import SENTENCES, Dataset, build_dataset
from vidgram.datasets.wanted import choose_videos, read_wanted
from vidgram.harvest.run import harvest
from vidgram.subtitles.settings import HarvestSettings
from vidgram.text.sentences import read_sentences
from vidgram.video.clips import index_clips
from vidgram.video.store import write_store

_SENTENCES_A_VIDEO = 60
_CUE_SECONDS = 3


def scale(options: Namespace) -> None:
    """Time and peak memory of each corpus stage at 0.48 and 4.8 million sentences. Takes ten minutes."""
    columns = []
    for sentences in options.sentences:
        with TemporaryDirectory() as name:
            _write_subtitles(Path(name, "raw_caption.json"), sentences // _SENTENCES_A_VIDEO, _SENTENCES_A_VIDEO)
            columns.append([_measure(stage, Path(name)) for stage in _STAGES.values()])
    header = ["stage: processor seconds, peak GB", *(f"{sentences:,} sentences" for sentences in options.sentences)]
    print_table(header, ([name, *cells] for name, *cells in zip(_STAGES, *columns, strict=True)))


def plan(_: Namespace) -> None:
    """A dry run of the paper's study, with subtitles of 1.2 million videos in place."""
    root = Path(__file__).parents[1]

    def rows(folder: Path) -> Iterator[list[str]]:
        for videos, shards in ((1000, 32), (1_200_000, 32), (1_200_000, 64)):
            if not (subtitles := folder / f"{videos}/raw_caption.json").exists():
                subtitles.parent.mkdir()
                _write_subtitles(subtitles, videos, 1)
            corpus = {"howto100m": {"text": [str(subtitles)], "shards": shards}}
            (folder / "overlay.json").write_text(json.dumps({"corpora": corpus}))
            command = [sys.executable, "-m", "vidgram", "run", "--dry-run", "--quiet", "rules"]
            command += ["--configfile", str(root / "configs/paper.yaml"), "overlay.json"]
            began = time.perf_counter()
            output = subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout
            jobs = next(line.split()[1] for line in output.splitlines() if line.startswith("total"))
            yield [f"{videos:,}", str(shards), jobs, f"{time.perf_counter() - began:.1f}"]

    with TemporaryDirectory() as name:
        print_table(["videos", "shards", "jobs", "seconds for the dry run"], rows(Path(name)))


def _write_subtitles(path: Path, videos: int, sentences: int) -> None:
    """HowTo100M's format. A cue is a sentence of 2 to 12 words, drawn by Zipf's law from 64,000."""
    rng = np.random.default_rng(0)
    syllables = ["".join(letters) for letters in product("bdklmnrt", "aeiou")]
    words = ["the", "a", "and", *("".join(parts) for parts in product(syllables, repeat=3))]
    starts = list(range(0, sentences * _CUE_SECONDS, _CUE_SECONDS))
    times = {"start": starts, "end": [start + _CUE_SECONDS for start in starts]}
    with path.open("w") as file:
        for video in range(videos):
            ranks = (len(words) ** rng.random((sentences, 12))).astype(int).tolist()
            lengths = rng.integers(2, 13, sentences).tolist()
            text = [" ".join(words[rank] for rank in row[:n]) + "." for row, n in zip(ranks, lengths, strict=True)]
            file.write(f'{"," if video else "{"}"v{video}": {json.dumps(times | {"text": text})}')
        file.write("}")


def _measure(stage: Callable[[Path], None], folder: Path) -> str:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_run_alone, stage, folder).result()


def _run_alone(stage: Callable[[Path], None], folder: Path) -> str:
    stage(folder)
    return f"{time.process_time():.0f} s, {peak_resident_bytes() / 1e9:.2f} GB"


def _harvest(folder: Path) -> None:
    harvest([folder / "raw_caption.json"], folder / "shard.jsonl", HarvestSettings(language_filter=False))


def _choose(folder: Path) -> None:
    choose_videos([folder / "shard.jsonl"], folder / "wanted.json", None, 1)


def _build(folder: Path) -> None:
    build_dataset(read_sentences(folder / "shard.jsonl"), folder / "dataset")


def _index(folder: Path) -> None:
    videos, seconds = read_wanted(folder / "wanted.json", 0), _SENTENCES_A_VIDEO * _CUE_SECONDS
    write_store(folder / "store", {}, 2, ((video, np.ones((seconds, 2), np.float32), 1.0, seconds) for video in videos))
    index_clips(read_sentences(folder / "dataset" / SENTENCES), [folder / "store"], folder / "clips")


def _start_training(folder: Path) -> None:
    from vidgram.neural.compute import ComputeSettings
    from vidgram.recipes.run import train
    from vidgram.recipes.settings import TrainingSettings
    from vidgram.recipes.task import Task

    with patch("vidgram.training.step.Step.__call__", side_effect=InterruptedError), suppress(InterruptedError):
        train(Task(Dataset(folder / "dataset"), TrainingSettings(), ComputeSettings(device="cpu"), 0), folder / "run")


_STAGES = {
    "harvest, as one shard": _harvest,
    "choose the videos": _choose,
    "build the training set": _build,
    "store and index the clips": _index,
    "start training, up to the first step": _start_training,
}
