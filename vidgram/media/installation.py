"""Installing FFmpeg from conda-forge, with neither conda nor root."""

import asyncio
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import rattler
from rattler.exceptions import GatewayError, InstallerError, SolverError

from vidgram.base.errors import InputError
from vidgram.base.files import atomic, can_write
from vidgram.media.programs import FOLDER_VARIABLE, PROGRAMS, ffmpeg_folders

PACKAGE = "ffmpeg=9"
"""The conda environments in envs/ have the same version."""


def install_ffmpeg(channel: str) -> None:
    """Install FFmpeg in the first of its folders that can be written. It appears whole or not at all."""
    folder = next((folder for folder in ffmpeg_folders() if can_write(folder.parent)), None)
    if folder is None:
        tried = " or ".join(map(str, ffmpeg_folders()))
        raise InputError(f"Cannot write {tried}. Set {FOLDER_VARIABLE} to a folder for FFmpeg, and keep it set.")
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} holds other files, or a damaged FFmpeg. Move it away, and try again.")
    # Beside the target, the unpacked packages are linked into it and not copied.
    with atomic(folder) as draft, TemporaryDirectory(dir=folder.parent) as cache:
        try:
            asyncio.run(_install(channel, draft, folder, Path(cache)))
        except (GatewayError, InstallerError, SolverError) as error:
            raise InputError(
                f"Could not install {PACKAGE} from {channel}: {str(error).strip()}\n"
                "Check the network and the disk, or put an FFmpeg from elsewhere on the PATH."
            ) from error
        for program in PROGRAMS:
            _check(draft / "bin", program)


async def _install(channel: str, draft: Path, final: Path, cache: Path) -> None:
    gateway, machine = rattler.Gateway(cache_dir=cache), rattler.VirtualPackage.detect()
    packages = await rattler.solve([channel], [PACKAGE], gateway=gateway, virtual_packages=machine)
    await rattler.install(packages, draft, cache_dir=cache / "packages", alternative_target_prefix=final)


def _check(folder: Path, program: str) -> None:
    path = shutil.which(program, path=folder)
    if path is None:
        raise InputError(f"The package {PACKAGE} has no {program} that can be run, so it was not kept.")
    trial = subprocess.run([path, "-version"], capture_output=True, text=True, errors="replace")
    if trial.returncode:
        raise InputError(f"The new {program} does not start on this machine, so it was not kept: {trial.stderr}")
