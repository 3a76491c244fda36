"""Build the Apptainer images in which a study's jobs can run."""

import argparse
import shutil
import subprocess

from vidgram.base.errors import InputError
from vidgram.base.files import atomic
from vidgram.neural.cards import BUILDS, INDEX, USUAL_BUILD


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("environments", nargs="*", metavar="ENVIRONMENT", help="core, video or benepar; default: all")
    parser.add_argument("--build", choices=BUILDS, default=USUAL_BUILD, help="of torch; a V100 needs cu126")


def main(options: argparse.Namespace) -> None:
    from vidgram.study.containers import ENVIRONMENTS, image
    from vidgram.study.layers import workflow_folder

    if unknown := [name for name in options.environments if name not in ENVIRONMENTS]:
        raise InputError(f"There is no environment {unknown[0]!r}. Choose from {', '.join(ENVIRONMENTS)}.")
    if not shutil.which("apptainer"):
        raise InputError("apptainer is not on the PATH. Install or load version 1.2 or later.")
    for name in options.environments or ENVIRONMENTS:
        arguments = ["--build-arg", f"environment={name}", "--build-arg", f"torch_index={INDEX}/{options.build}"]
        with atomic(image(name)) as draft:
            command = ["apptainer", "build", *arguments, str(draft), "container.def"]
            if subprocess.run(command, cwd=workflow_folder() / "envs").returncode:
                raise InputError(f"Apptainer could not build {image(name)}. Its reason is above.")
        print(image(name))
