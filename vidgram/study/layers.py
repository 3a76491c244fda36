"""From the files and options that a user names to a study."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from vidgram.base.errors import InputError
from vidgram.base.settings import overlay
from vidgram.study.config import Config
from vidgram.study.plan import Study
from vidgram.study.reading import read_config


def workflow_folder() -> Path:
    """The folder of the Snakefile: inside the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).parents[1]
    return package / "workflow" if (package / "workflow").is_dir() else package.parent


def load_study(changes: Mapping[str, Any], files: Iterable[Path | str] = ()) -> Study:
    return Study(_layered(changes, files))


def load_config(changes: Mapping[str, Any], files: Iterable[Path | str] = ()) -> Config:
    return Config.check(_layered(changes, files))


def _layered(changes: Mapping[str, Any], files: Iterable[Path | str]) -> dict[str, Any]:
    """Lay the `files` over one another, and `changes` over them.

    A config with no `data` of its own works on the example's, and so is a variation of the example.
    """
    layers = [read_config(Path(file)) for file in files]
    config = overlay(*layers, changes)
    example = read_config(workflow_folder() / "config.yaml")
    if "study" not in config and (own := _own_input(config, example, bool(layers))):
        raise InputError(
            f"The config names {own}, but no `study`, which names the folder of its results. "
            "Add a line such as `study: mine`. To change the example, write `study: example`."
        )
    is_example = "data" not in config or config.get("study", example["study"]) == example["study"]
    return overlay(example, config) if is_example else config


def _own_input(config: Mapping[str, Any], example: Mapping[str, Any], from_files: bool) -> str | None:
    for key in ("corpora", "benchmarks", "treebanks"):
        if isinstance(entries := config.get(key), Mapping) and (names := entries.keys() - example.get(key, {}).keys()):
            return f"{key}.{min(map(str, names))}"
    return "its own `data`" if from_files and "data" in config else None
