"""`vidgram install ffmpeg`, from a channel in a folder."""

import asyncio
import io
import json
import site
import sys
import tarfile
from pathlib import Path

import pytest
from rattler.index import index_fs

from tests.programs import install
from vidgram.base.errors import InputError
from vidgram.cli import main
from vidgram.media.installation import PACKAGE
from vidgram.media.probe import measure_duration
from vidgram.media.programs import FOLDER_VARIABLE, PROGRAMS, find, output_of
from vidgram.sources.pages import read_options
from vidgram.sources.settings import FetchSettings


def make_channel(folder, script="echo installed"):
    """A channel whose one package has the shell script as each of FFmpeg's programs."""
    package = {"name": "ffmpeg", "version": "9.0", "build": "0", "build_number": 0, "subdir": "noarch", "depends": []}
    files = {f"bin/{program}": f"#!/bin/sh\n{script}\n" for program in PROGRAMS}
    paths = {"paths_version": 1, "paths": [{"_path": name, "path_type": "hardlink"} for name in files]}
    files |= {"info/index.json": json.dumps(package), "info/paths.json": json.dumps(paths)}
    (folder / "noarch").mkdir(parents=True)
    with tarfile.open(folder / "noarch/ffmpeg-9.0-0.tar.bz2", "w:bz2") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size, member.mode = len(text), 0o755
            archive.addfile(member, io.BytesIO(text.encode()))
    asyncio.run(index_fs(folder))
    return folder


def install_from(channel):
    main(["install", "ffmpeg", "--channel", channel.as_uri()])


def said_by(program):
    with output_of([program], Path("clip.mp4"), timeout=60, strict=True) as output:
        return output.read().decode().strip()


def test_a_missing_ffmpeg_names_the_command_that_mends_it(no_ffmpeg, tmp_path):
    with pytest.raises(InputError, match="vidgram install ffmpeg"):
        measure_duration(tmp_path / "clip.mp4", timeout=60)
    install_from(make_channel(tmp_path))
    assert said_by("ffmpeg") == said_by("ffprobe") == "installed"
    assert read_options(FetchSettings())["ffmpeg_location"] == str(no_ffmpeg / "bin/ffmpeg")


def test_nothing_is_installed_over_the_machines_own(no_ffmpeg, tmp_path, monkeypatch):
    install(tmp_path / "bin", monkeypatch, ffmpeg="echo own", ffprobe="echo own")
    install_from(make_channel(tmp_path / "channel"))
    assert said_by("ffmpeg") == "own" and not no_ffmpeg.exists()


@pytest.mark.parametrize("writable", ["environment", "home"])
def test_it_goes_into_the_environment_or_else_the_home(writable, no_ffmpeg, tmp_path, monkeypatch):
    channel = make_channel(tmp_path / "channel")
    if writable == "home":
        # Not even root can write below a file.
        (tmp_path / "environment").touch()
    monkeypatch.delenv(FOLDER_VARIABLE)
    monkeypatch.setattr(sys, "prefix", str(tmp_path / "environment"))
    monkeypatch.setattr(site, "USER_BASE", str(tmp_path / "home"))
    install_from(channel)
    assert find("ffmpeg") == str(tmp_path / writable / "share/vidgram/ffmpeg/bin/ffmpeg")


@pytest.mark.parametrize(("fault", "cause"), [("channel", "Could not install"), ("program", "no libm")])
def test_a_failed_install_says_why_and_leaves_nothing(fault, cause, no_ffmpeg, tmp_path, capsys):
    if fault == "program":
        make_channel(tmp_path, "echo no libm >&2; exit 127")
    before = set(no_ffmpeg.parent.iterdir())
    with pytest.raises(SystemExit) as stop:
        install_from(tmp_path)
    assert cause in f"{stop.value}{capsys.readouterr().err}"
    assert set(no_ffmpeg.parent.iterdir()) == before


def test_a_folder_with_the_users_files_is_not_replaced(no_ffmpeg, tmp_path):
    no_ffmpeg.mkdir()
    (no_ffmpeg / "thesis.tex").touch()
    with pytest.raises(SystemExit):
        install_from(make_channel(tmp_path))
    assert [file.name for file in no_ffmpeg.iterdir()] == ["thesis.tex"]


@pytest.mark.parametrize("name", ["core", "video"])
def test_it_is_the_version_of_the_conda_environments(name):
    assert f"- {PACKAGE}\n" in (Path(__file__).parents[2] / f"envs/{name}.yaml").read_text()
