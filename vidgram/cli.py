"""The `vidgram` command."""

import argparse
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from importlib import import_module
from pkgutil import iter_modules

import vidgram
from vidgram import commands
from vidgram.base.caches import name_user, redirect_caches
from vidgram.base.collector import collect_rarely
from vidgram.base.logs import logged
from vidgram.base.meeting import meeting_place
from vidgram.base.platforms import refuse_windows

_PORTABLE = ("harvest", "parse", "score")
"""The commands whose work on text needs nothing of Unix."""


def main(arguments: Sequence[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else list(arguments)
    collect_rarely()
    try:
        with logged():
            options = _parser().parse_args(_own_arguments(arguments))
            name, *options.arguments = arguments
            if name not in _PORTABLE:
                refuse_windows(f"vidgram {name}")
            name_user()
            # A study keeps its caches in its own folder.
            if name != "run":
                # With no temporary folder either, a command that needs no cache still works.
                with suppress(FileNotFoundError):
                    redirect_caches(partial(meeting_place, "cache"))
            options.command(options)
            sys.stdout.flush()
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Without this, Python complains again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except KeyboardInterrupt:
        sys.exit(130)


def _own_arguments(arguments: list[str]) -> list[str]:
    """Those that argparse may see. It would take Snakemake's options for its own."""
    if arguments[:1] != ["run"]:
        return arguments
    return ["run", *{"-h", "--help"}.intersection(arguments)]


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="vidgram", description=vidgram.__doc__)
    parser.add_argument("--version", action="version", version=f"vidgram {vidgram.__version__}")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for found in (found for found in iter_modules(commands.__path__) if not found.name.startswith("_")):
        module = import_module(f"{commands.__name__}.{found.name}")
        subparser = subparsers.add_parser(found.name, help=module.__doc__, description=module.__doc__)
        subparser.set_defaults(command=module.main)
        module.configure(subparser)
    return parser
