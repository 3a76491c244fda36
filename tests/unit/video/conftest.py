import os
import subprocess

import numpy as np
import pytest
import torch

from tests.miniature_weights import build_weights
from vidgram.neural.hardware import choose
from vidgram.video.catalogue import catalogue_videos
from vidgram.video.extract import extract_features
from vidgram.video.settings import EncoderSettings
from vidgram.video.store import Store


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "videos").mkdir()
    return tmp_path / "videos"


@pytest.fixture
def film(folder):
    """Write a video from an FFmpeg source, with any further options."""

    def film(name, source="testsrc2=s=64x48:r=10:d=2", *options):
        path = folder / name
        path.parent.mkdir(exist_ok=True)
        command = ["ffmpeg", "-v", "error", "-y", "-f", "lavfi", "-i", source, *options, f"file:{path}"]
        subprocess.run(command, check=True)
        return path

    return film


@pytest.fixture
def clock(film):
    """Write a video whose grey level, out of 255, is 20 times the time in seconds."""

    def clock(name, seconds, *options):
        source = f"color=s=32x32:r=10:d={seconds},format=gbrp,geq=r=20*T:g=20*T:b=20*T,format=yuv420p"
        return film(name, source, "-qp", "0", *options)

    return clock


@pytest.fixture
def extract(tmp_path, folder):
    """Catalogue the folder's videos and extract their features, giving a store for each named encoder."""
    runs = iter(range(100))

    def extract(decoding=None, resume=None, **encoders):
        run = tmp_path / f"run{next(runs)}"
        catalogue_videos([path.stem for path in folder.iterdir()], folder, run / "catalogue.json")
        outputs = {name: run / name for name in encoders}
        hardware = choose("cpu", "float32")
        extract_features(run / "catalogue.json", folder, encoders, outputs, decoding, hardware, resume)
        return {name: Store(path) for name, path in outputs.items()}

    return extract


@pytest.fixture
def replace_program(tmp_path, monkeypatch):
    def replace(name, script):
        (tmp_path / "bin").mkdir(exist_ok=True)
        (tmp_path / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "bin" / name).chmod(0o755)
        monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)

    return replace


@pytest.fixture
def as_clips():
    """From (rows, frames, height, width, 3) uint8 to what an encoder receives."""
    return lambda pixels: torch.from_numpy(np.asarray(pixels) / np.float32(255)).permute(0, 1, 4, 2, 3)


@pytest.fixture(scope="session")
def miniature(tmp_path_factory):
    """The settings of one of the paper's encoders with miniature weights, which lie under `miniature.folder`."""
    entries = build_weights(folder := tmp_path_factory.mktemp("miniature"))

    def miniature(name, entries=entries, **changes):
        paths = {key: str(folder / file) for key in ("weights", "vectors") if (file := entries[name].get(key))}
        return EncoderSettings(**entries[name] | paths | changes)

    miniature.folder, miniature.entries = folder, entries
    return miniature
