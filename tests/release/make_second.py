"""Write second.tar.xz with the code of the second release. The data is synthetic, and no model is pretrained.

    git worktree add ../second 81499b3
    PYTHONPATH=../second python tests/release/make_second.py

The archive holds a study that `vidgram init` wrote, finished, with its receipts and without Snakemake's records.
In `stopped/` are an unfinished run of that study and one of `vidgram train`, and in `trained/` the latter's grammar.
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

import yaml

from tests.workflow.stepping import Stepping
from vidgram.base.settings import overlay
from vidgram.cli import main
from vidgram.example.generate import generate_example
from vidgram.example.settings import ExampleSettings
from vidgram.training.checkpoints import Checkpoint
from vidgram.training.fit import Interrupted

HERE = Path(__file__).resolve().parent
TEACHER = """import numpy as np

from vidgram.teachers.teacher import Teacher


class Pairs(Teacher):
    def span_scores(self, lesson):
        for sentence in lesson.sentences:
            yield sentence.id, np.eye(len(sentence.words) + 1, k=2) / 3
"""
CHANGES = {
    "threads": 1,
    "compute": {"device": "cpu", "precision": "float32"},
    "training": {"epochs": 3, "batch_size": 16, "grammar": {"nonterminals": 4, "preterminals": 6, "symbol_size": 8}},
    "encoders": {"dinov2": {"kind": "toy-colour", "label": "toy colours", "weights": None}},
    "systems": {
        "pairs": {"label": "Pairs", "training": {"recipe": "auto", "teachers": {"mine": "pairs:Pairs"}}},
        "capped": {"label": "Capped", "training": {"recipe": "auto", "focus": {"sentences": 40}, "max_words": 7}},
    },
}
FURTHER = {"corpus": "text", "systems": ["pairs", "capped", "best"], "benchmarks": ["reference"]}
TRAIN = ["train", "sentences.jsonl", "--epochs=3", "--device=cpu", "--precision=float32", "--checkpoint-every=5"]
TRAIN += ["--set=grammar.nonterminals=4", "--set=grammar.preterminals=6", "--set=grammar.symbol_size=8"]


def write_clips(clips):
    settings = ExampleSettings(world="phrases", videos=3, sentences_per_video=12, transcripts=30, benchmark_sentences=8)
    generate_example(Path("example"), settings)
    shutil.copytree("example/videos", clips)
    shutil.copytree("example/subtitles", clips, dirs_exist_ok=True)
    shutil.copy("example/references/descriptions.trees", clips / "gold.trees")
    lines = (file.read_text() for file in sorted(Path("example/transcripts").iterdir()))
    (clips / "texts").mkdir()
    (clips / "texts/book.txt").write_text("\n".join(lines))


def stopped_after_a_checkpoint(work):
    save = Checkpoint.save

    def save_and_stop(*arguments):
        save(*arguments)
        raise Interrupted("Stopped.")

    with patch.object(Checkpoint, "save", save_and_stop), suppress(SystemExit):
        work()


def without_owner(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


with TemporaryDirectory() as scratch, chdir(scratch):
    write_clips(Path("clips"))
    main(["init", "clips", "--unpunctuated", "cues"])
    config = overlay(yaml.safe_load(Path("vidgram.yaml").read_text()), CHANGES)
    config["experiments"].append(FURTHER)
    Path("vidgram.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    Path("pairs.py").write_text(TEACHER)
    subprocess.run([sys.executable, "-m", "vidgram", "run"], check=True)

    run = Path("results/clips/runs/pairs/text/all/seed-1110")
    run.rename("finished")
    stopped_after_a_checkpoint(Stepping("vidgram.yaml", compute={"checkpoint_every": 5}).run)
    os.renames(run, "stopped/study")
    os.renames("finished", run)

    shutil.copy("work/clips/harvest/text/shard-0.jsonl", "sentences.jsonl")
    main([*TRAIN, "-o", "trained"])
    stopped_after_a_checkpoint(lambda: main([*TRAIN, "-o", "stopped/command"]))

    shutil.rmtree("work/.digests", ignore_errors=True)
    Path("results/clips/report.html").write_text("The page, left out for its size.\n")
    with tarfile.open(HERE / "second.tar.xz", "w:xz") as archive:
        for name in ("clips", "vidgram.yaml", "pairs.py", "sentences.jsonl", "work", "results", "stopped", "trained"):
            archive.add(name, filter=without_owner)
