"""Finding and running ffmpeg and ffprobe, so that neither can hang a job or fail without a reason."""

import io
import os
import re
import selectors
import shutil
import site
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from vidgram.base.errors import InputError
from vidgram.base.platforms import refuse_windows

PROGRAMS = ("ffmpeg", "ffprobe")
REMEDY = "vidgram install ffmpeg"
FOLDER_VARIABLE = "VIDGRAM_FFMPEG"
"""This variable names a folder for the installed FFmpeg, in place of the usual ones."""


class DecoderError(Exception):
    """The program failed on one video. The message is the program's own, without the file's path."""


class DecoderTimeout(DecoderError):
    """The program stopped giving output."""


def ffmpeg_folders() -> list[Path]:
    """Where `vidgram install ffmpeg` may put it: in this Python's environment or, as pip would, in the user's."""
    if os.environ.get(FOLDER_VARIABLE):
        return [Path(os.environ[FOLDER_VARIABLE]).expanduser().absolute()]
    return [Path(base, "share/vidgram/ffmpeg") for base in (sys.prefix, site.getuserbase())]


def find(program: str) -> str | None:
    """The path of one of FFmpeg's programs. That on the PATH comes before the one that vidgram installed."""
    installed = os.pathsep.join(str(folder / "bin") for folder in ffmpeg_folders())
    return shutil.which(program) or shutil.which(program, path=installed)


def locate(program: str) -> str:
    """The path that `find` gives. Raises InputError if there is none."""
    refuse_windows("Reading a video")
    path = find(program)
    if path is None:
        raise InputError(f"{program} is not installed, and videos need it. To install it without root: {REMEDY}")
    return path


def require(*programs: str) -> None:
    for program in programs:
        locate(program)


def address(video: Path) -> str:
    """How to name a file to FFmpeg, which would take `-a.mp4` for an option and `a:b.mp4` for a protocol."""
    return f"file:{video}"


@contextmanager
def output_of(command: list[str], video: Path, timeout: float, strict: bool) -> Iterator[io.BufferedReader]:
    """The standard output of a command that reads `video`, to be read to its end.

    Raises DecoderError if the command fails, is silent for `timeout` seconds or, if `strict`, logs anything.
    """
    located = [locate(command[0]), *command[1:]]
    with (
        tempfile.TemporaryFile() as log,
        subprocess.Popen(located, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=log) as process,
        selectors.DefaultSelector() as selector,
    ):
        assert process.stdout is not None
        selector.register(process.stdout, selectors.EVENT_READ)
        try:
            yield io.BufferedReader(_WatchedPipe(selector, timeout))
            status = process.wait(timeout)
        except (TimeoutError, subprocess.TimeoutExpired):
            raise DecoderTimeout(f"{command[0]} gave no output for {timeout:g} s and was stopped") from None
        finally:
            process.kill()
        log.seek(0)
        message = _summarise(log.read(4096).decode(errors="replace"), video)
        if status or (strict and message):
            raise DecoderError(message or f"{command[0]} ended with status {status}")


class _WatchedPipe(io.RawIOBase):
    """The selector's one pipe. The clock runs only while we wait, so a slow reader causes no timeout."""

    def __init__(self, selector: selectors.BaseSelector, timeout: float) -> None:
        self._selector, self._timeout = selector, timeout

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        for key, _ in self._selector.select(self._timeout):
            return os.readv(key.fd, [buffer])
        raise TimeoutError


def _summarise(log: str, video: Path) -> str:
    """The first messages, free of paths and memory addresses, so that they are the same in every run."""
    log = re.sub(r"\[[^\]]* @ \w+\] ", "", log.replace(f"{address(video)}: ", ""))
    lines = dict.fromkeys(line.strip(" .") for line in log.splitlines() if line.strip())
    return "; ".join(list(lines)[:2])
