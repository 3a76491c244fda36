"""The study that the first release finished. make_first.py wrote it."""

import tarfile
from pathlib import Path

CONFIG = Path(__file__).with_name("study.yaml")
WORK = Path("work/first")
RUNS = Path("results/first/runs")


def unpack(folder):
    """The archive's dates are kept, since the first release judged by them."""
    with tarfile.open(Path(__file__).with_name("first.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    return folder


def run_folder(system):
    return RUNS / system / "films/all/seed-1110"
