"""The study that the first release finished. make_first.py wrote it."""

import shutil
from pathlib import Path

CONFIG = Path(__file__).with_name("study.yaml")
WORK = Path("work/first")
RUNS = Path("results/first/runs")


def unpack(folder):
    """The archive's dates are kept, since the first release judged by them."""
    shutil.unpack_archive(Path(__file__).with_name("first.tar.xz"), folder)
    return folder


def run_folder(system):
    return RUNS / system / "films/all/seed-1110"
