"""Write first.tar.xz with the code of the first release. The data is synthetic, and no model is pretrained.

    git worktree add ../first a8012dd
    PYTHONPATH=../first python tests/release/make_first.py

The archive holds study.yaml's finished study with its data and Snakemake's records, and in `stopped/` the checkpoints
of two of its runs.
"""

import os
import shutil
import subprocess
import sys
import tarfile
from contextlib import chdir, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import yaml
from vidgram.corpus.dataset import Dataset
from vidgram.training.run import train

from tests import miniature_grounding
from vidgram.example.crowds import generate_crowds
from vidgram.example.generate import generate_example
from vidgram.example.settings import ExampleSettings
from vidgram.study.plan import Study
from vidgram.training import loop

HERE = Path(__file__).resolve().parent
CONFIG = HERE / "study.yaml"
DATE = 1_700_000_000
"""Of the data. An archive keeps whole seconds."""


def write_data(data):
    generate_example(data, ExampleSettings(videos=4, sentences_per_video=8, transcripts=8, benchmark_sentences=8))
    for name in ("features", "listed", "crowds"):
        (data / name).mkdir()
    videos = sorted(data.glob("videos/*"))
    for number, video in enumerate(videos):
        np.save(data / f"features/{video.stem}.npy", np.random.default_rng(number).random((4, 3), np.float32))
    rows = ["video,subtitles"]
    for video, text in zip(videos[:2], sorted(data.glob("transcripts/*")), strict=False):
        shutil.copy(text, data / "listed")
        rows.append(f"../videos/{video.name},{text.name}")
    (data / "listed/sheet.csv").write_text("\n".join(rows) + "\n")
    generate_crowds(data / "crowds", training=0, validation=1, scenes=1)
    with patch.dict(miniature_grounding.SPLITS, train=8, val=2, test=2):
        miniature_grounding.build_flickr(data)
    for unused in ("flickr30k/flickr30k-images", miniature_grounding.DETECTOR):
        shutil.rmtree(data / unused)
    for path in data.rglob("*"):
        os.utime(path, (DATE, DATE))


def write_checkpoint(system):
    """Stop a run of the study after its fifth step."""
    study, save = Study(yaml.safe_load(CONFIG.read_text())), loop.save_checkpoint

    def save_and_stop(*arguments):
        save(*arguments)
        raise loop.Interrupted

    with patch.object(loop, "save_checkpoint", save_and_stop), suppress(loop.Interrupted):
        train(
            Dataset(Path("work/first/datasets/films")),
            Path("stopped", system),
            study.training(system, "films"),
            study.config.compute.model_copy(update={"checkpoint_every": 5}),
            seed=1110,
            teachers=[Path("work/first/teachers", name) for name in study.teachers(system, "films", "all")],
        )


def without_owner(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


with TemporaryDirectory() as scratch:
    folder = Path(scratch).resolve()
    with chdir(folder):
        write_data(Path("data"))
        targets = ["table1", "pointing", "phrases", "results/first/runs.csv", "results/first/corpora/listed.csv"]
        subprocess.run([sys.executable, "-m", "vidgram", "run", *targets, "--configfile", CONFIG], check=True)
        for system in ("plain", "voted"):
            write_checkpoint(system)
        # A catalogue holds the whole paths of a sheet's videos.
        for path in Path("work").glob("*/catalogues/*/*.json"):
            status = path.stat()
            path.write_text(path.read_text().replace(str(folder), "/first"))
            os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
        with tarfile.open(HERE / "first.tar.xz", "w:xz") as archive:
            for name in ("data", "work", "results", "stopped", ".snakemake/metadata"):
                archive.add(name, filter=without_owner)
