"""Run the workflow in this folder, with any Snakemake arguments."""

import argparse
import os
import sys
from collections.abc import Sequence

from vidgram.commands import workflow_folder


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("arguments", nargs="*")


def main(options: argparse.Namespace) -> None:
    command = [sys.executable, "-m", "snakemake", "--snakefile", str(workflow_folder() / "Snakefile")]
    os.execv(sys.executable, [*command, *_free_targets(options.arguments)])


def _free_targets(arguments: Sequence[str]) -> list[str]:
    """Snakemake takes a target after `--configfile F` or `--config K=V` for one more value. Move it behind `--`."""
    kept: list[str] = []
    targets: list[str] = []
    option = ""
    for index, word in enumerate(arguments):
        if word == "--":
            return [*kept, word, *targets, *arguments[index + 1 :]]
        is_value = "=" in word or word.lower().endswith((".yaml", ".yml", ".json")) or kept[-1:] == [option]
        if word.startswith("-"):
            option = word
        elif option in ("--configfile", "--configfiles", "--config", "-C") and not is_value:
            targets.append(word)
            continue
        kept.append(word)
    return [*kept, "--", *targets] if targets else kept
