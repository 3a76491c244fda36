"""Snakemake's command line as `run` and `doctor` take it: with targets anywhere, and packaged files by name."""

import logging
from collections.abc import Sequence
from pathlib import Path

from vidgram.base.errors import InputError
from vidgram.study.layers import workflow_folder

_CONFIG_FILES, _CONFIG_VALUES = ("--configfile", "--configfiles"), ("--config", "-C")

log = logging.getLogger(__name__)


def free_targets(arguments: Sequence[str]) -> list[str]:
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
        elif option in _CONFIG_FILES + _CONFIG_VALUES and not is_value:
            targets.append(word)
            continue
        kept.append(word)
    return [*kept, "--", *targets] if targets else kept


def with_packaged_files(arguments: Sequence[str]) -> list[str]:
    """Put in the paths of the configs and profiles that are the package's. The user's own of that name come first."""
    located: list[str] = []
    option = ""
    for word in arguments:
        if word.startswith("-"):
            option, equals, value = word.partition("=")
            located.append(option + equals + _locate(option, value) if equals else word)
            option = "" if equals else option
        else:
            located.append(_locate(option, word))
            option = option if option in _CONFIG_FILES else ""
    return located


def default_profile() -> str:
    """The user's `profiles/default`, or else the package's. Snakemake would take any file or folder named `default`."""
    from snakemake.cli import get_profile_dir

    own = Path("profiles/default")
    return str(own if own.is_dir() and get_profile_dir(str(own)) else workflow_folder() / own)


def _locate(option: str, name: str) -> str:
    if option in _CONFIG_FILES:
        return _config(name)
    return _profile(name) if option == "--profile" else name


def _config(name: str) -> str:
    path = Path(name)
    if (path.exists() and not path.is_dir()) or path.parent not in (Path(), Path("configs")):
        return name
    packaged = {file.stem: file for file in (workflow_folder() / "configs").glob("*.yaml")}
    if not (file := packaged.get(path.name.removesuffix(".yaml"))):
        raise InputError(f"{name} is neither a file nor one of vidgram's configs: {', '.join(sorted(packaged))}.")
    log.info("%s is vidgram's own %s.", name, file)
    return str(file)


def _profile(name: str) -> str:
    from snakemake.cli import get_profile_dir

    packaged = workflow_folder() / "profiles" / name.removeprefix("profiles/")
    return str(packaged) if name and packaged.is_dir() and not get_profile_dir(name) else name
