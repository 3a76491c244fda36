"""Running the workflow in a folder, as a user does."""

import os
import re
import shutil
import sys
from collections import Counter
from pathlib import Path
from tempfile import NamedTemporaryFile

import pytest
import yaml

from tests.workflow.forking import in_child
from tests.workflow.warm_jobs import become, warm_jobs
from vidgram.cli import main

ROOT = Path(__file__).resolve().parents[2]
SMALL = Path(__file__).with_name("small.yaml")


class Workflow:
    def __init__(self, folder, *configs):
        self.folder, self.configs = folder, configs

    def command(self, *arguments, **overlay):
        """Keyword arguments are laid over the configs."""
        configs = [*self.configs]
        if overlay:
            configs.append(self.folder / ".overlay.yaml")
            configs[-1].write_text(yaml.safe_dump(overlay))
        arguments = (*arguments, *(["--configfile", *configs] if configs else []))
        return [sys.executable, "-m", "vidgram", "run", *map(str, arguments)]

    def run(self, *arguments, status=0, **overlay):
        """The command and its jobs run in forks, which saves seconds for each. A `status` of None allows any."""
        command = self.command(*arguments, "--cores", "8", **overlay)
        with NamedTemporaryFile("r") as file:
            ended = in_child(_vidgram, command[2:], self.folder, dict(os.environ), file.name)
            output = file.read()
        self.status = ended
        assert status in (ended, None), output[-6000:]
        return output

    def plan(self, *arguments, **overlay):
        """The jobs of a dry run, counted by rule."""
        output = self.run(*arguments, "--dry-run", **overlay)
        return _jobs(output)

    def last_jobs(self):
        """Those of the last real run."""
        return _jobs(max(self.folder.glob(".snakemake/log/*")).read_text())


def _vidgram(command, folder, environment, output):
    become(folder, environment, command)
    file = os.open(output, os.O_WRONLY | os.O_APPEND)
    for stream in (1, 2):
        os.dup2(file, stream)
    with warm_jobs():
        main()


def _jobs(output):
    return Counter(re.findall(r"^(?:local)?rule (.+):$", output, re.MULTILINE))


def conda_arguments():
    """`VIDGRAM_CONDA_PREFIX` names a folder in which environments outlive the tests."""
    if not shutil.which("conda"):
        pytest.skip("conda is not on the PATH")
    prefix = os.environ.get("VIDGRAM_CONDA_PREFIX")
    return ["--use-conda", *(["--conda-prefix", prefix] if prefix else [])]
