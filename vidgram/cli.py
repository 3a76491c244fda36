"""The `vidgram` command."""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from pkgutil import iter_modules

import vidgram
from vidgram import commands
from vidgram.base.collector import collect_rarely
from vidgram.base.logs import logged


def main(arguments: Sequence[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else list(arguments)
    collect_rarely()
    try:
        with logged():
            # argparse would take Snakemake's options for its own.
            options = _parser().parse_args(arguments[:1] if arguments[:1] == ["run"] else arguments)
            options.arguments = arguments[1:]
            options.command(options)
            sys.stdout.flush()
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Without this, Python complains again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except KeyboardInterrupt:
        sys.exit(130)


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
