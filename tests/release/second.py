"""The study that the second release finished, and its unfinished runs. make_second.py wrote them."""

import shutil
from pathlib import Path

CONFIG = Path("vidgram.yaml")


def unpack(folder):
    shutil.unpack_archive(Path(__file__).with_name("second.tar.xz"), folder)
    return folder


def run_folder(system, corpus="text"):
    return Path("results/clips/runs", system, corpus, "all/seed-1110")
