"""The study that the second release finished, and its unfinished runs. make_second.py wrote them."""

import tarfile
from pathlib import Path

CONFIG = Path("vidgram.yaml")


def unpack(folder):
    with tarfile.open(Path(__file__).with_name("second.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    return folder


def run_folder(system, corpus="text"):
    return Path("results/clips/runs", system, corpus, "all/seed-1110")
