"""One module for each subcommand: its docstring is the summary, `configure` adds its options and `main` runs it.

Each imports what it needs inside `main`, so that `--help` answers at once. This module has what they share.
"""

import argparse
from pathlib import Path
from typing import Any

from vidgram.errors import InputError


def add_settings(parser: argparse.ArgumentParser, example: str) -> None:
    parser.add_argument("--language", default="en", metavar="CODE", help="default: en")
    parser.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help=f"any other setting, such as {example}"
    )


def add_hardware(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", choices=["auto", "cpu", "cuda"], default="auto")
    parser.add_argument("--precision", choices=["auto", "float32", "bfloat16"], default="auto")


def given(options: argparse.Namespace, *names: str) -> dict[str, Any]:
    """The named options that were given."""
    return {name: value for name in names if (value := getattr(options, name)) is not None}


def assignments(options: argparse.Namespace) -> list[dict[str, Any]]:
    """Each `--set a.b=1` as {"a": {"b": 1}}."""
    import yaml

    layers = []
    for assignment in options.set:
        key, equals, text = assignment.partition("=")
        if not equals:
            raise InputError(f"A setting is written KEY=VALUE, not {assignment!r}.")
        try:
            value = yaml.safe_load(text)
        except yaml.YAMLError:
            raise InputError(f"Cannot read the value of {key}: {text!r}.") from None
        for part in reversed(key.split(".")):
            value = {part: value}
        layers.append(value)
    return layers


def workflow_folder() -> Path:
    """The folder of the Snakefile: inside the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).parents[1]
    return package / "workflow" if (package / "workflow").is_dir() else package.parent
