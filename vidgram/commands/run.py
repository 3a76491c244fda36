"""Run the workflow in this folder, with any Snakemake arguments."""

import argparse
import logging
import sys
from collections.abc import Sequence
from pathlib import Path

from vidgram.base.caches import redirect_caches
from vidgram.base.cores import usable_cores
from vidgram.base.errors import InputError
from vidgram.base.files import CONFIG

_FULL_HELP = "--snakemake-help"

log = logging.getLogger(__name__)


def configure(parser: argparse.ArgumentParser) -> None:
    """These are only for the help, since Snakemake reads the arguments."""
    parser.usage = "vidgram run [TARGET ...] [OPTION ...]"
    parser.epilog = f"It runs the study in {CONFIG}, or else the example. Finished work is not done again."
    parser.add_argument("targets", nargs="*", metavar="TARGET", help="all, page, a table, figure or file; default: all")
    parser.add_argument("-n", "--dry-run", action="store_true", help="list the jobs, and run none")
    parser.add_argument("--cores", metavar="N", help="default: all")
    parser.add_argument("--configfile", metavar="FILE", help="a config of yours, or one of vidgram's, such as paper")
    parser.add_argument("--config", metavar="KEY=VALUE", help="change a setting, such as finished_only=true")
    parser.add_argument("--directory", metavar="FOLDER", help="run there, and not in this folder")
    parser.add_argument("--forcerun", metavar="RULE", help="run its jobs again")
    parser.add_argument("--profile", metavar="NAME", help="slurm, or a profile of yours, to run on a cluster")
    parser.add_argument("--use-conda", action="store_true", help="run each job in a conda environment")
    parser.add_argument(_FULL_HELP, action="store_true", help="list all of Snakemake's options, which work here too")


def main(options: argparse.Namespace) -> None:
    from snakemake import cli

    from vidgram.commands._arguments import default_profile, free_targets, with_packaged_files
    from vidgram.commands._progress import Watcher
    from vidgram.study.layers import load_config, workflow_folder
    from vidgram.study.reading import read_config

    if _FULL_HELP in options.arguments:
        return cli.get_argument_parser().print_help()
    own = with_packaged_files(free_targets([*_own_config(options.arguments), *options.arguments]))
    arguments = ["--snakefile", str(workflow_folder() / "Snakefile"), f"--workflow-profile={default_profile()}", *own]
    asked = cli.get_argument_parser().parse_args(arguments)
    folder = Path(asked.directory or "")
    # A cluster's nodes all see this folder.
    redirect_caches((folder / ".snakemake/cache").absolute)
    files = [Path(file).resolve() for file in asked.configfile or ()]
    # Snakemake's own reader would take a config of any size or depth.
    for file in files:
        read_config(file)
    if asked.dryrun or asked.verbose or asked.printshellcmds or asked.quiet is not None:
        return cli.main(arguments)
    try:
        changes = cli.parse_config(asked.config)
    except ValueError:
        raise InputError(f"--config takes entries of the form KEY=VALUE, not {' '.join(asked.config)}.") from None
    config = load_config(changes, files)
    cores = min(asked.cores or usable_cores(), usable_cores())
    status: int | str | None = 0
    with Watcher(folder, config, cores) as watcher:
        try:
            cli.main(arguments)
        except SystemExit as stop:
            status = stop.code
    # A run that leaves jobs out may leave old scores and an old page.
    is_partial = asked.until or asked.omit_from or asked.allowed_rules or asked.batch
    watcher.conclude(succeeded=not status, whole=set(asked.targets) <= {"all", "page"} and not is_partial)
    sys.exit(status)


def _own_config(arguments: Sequence[str]) -> list[str]:
    """The option that names the config of the folder in which the workflow runs, unless another is named."""
    reader = argparse.ArgumentParser(prog="vidgram run", add_help=False, allow_abbrev=False)
    reader.add_argument("--configfile", "--configfiles")
    reader.add_argument("--directory", "-d", type=Path, default=Path())
    given, _ = reader.parse_known_args(arguments)
    own = given.directory / CONFIG
    if given.configfile is None and own.is_file():
        log.info("Running the study in %s.", own)
        return [f"--configfile={own}"]
    if given.configfile is None:
        log.info("There is no %s here, so this is the synthetic example. For your videos: vidgram init FOLDER", CONFIG)
    elif own.is_file() and not any(Path(word.rpartition("=")[2]).name == CONFIG for word in arguments):
        log.warning("%s is not read, since another config is named. To read both, name it first.", own)
    return []
