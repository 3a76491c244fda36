"""Giving libraries what they expect of a home folder where it is read-only or absent, as in a container."""

import getpass
import os
from collections.abc import Callable
from pathlib import Path

from vidgram.base.files import can_write

_MODEL_FOLDERS = {"HF_HOME": "huggingface", "TORCH_HOME": "torch"}


def redirect_caches(spare: Callable[[], Path]) -> None:
    """Move the caches that cannot be written into the folder that `spare` gives, for this process and its children."""
    cache = _user_folder("XDG_CACHE_HOME", ".cache")
    if not (can_write(cache) and can_write(cache / "snakemake")):
        for variable, name in _MODEL_FOLDERS.items():
            # An image may come with its models, and those can still be read.
            if os.path.lexists(cache / name):
                os.environ.setdefault(variable, str(cache / name))
        cache = spare()
        os.environ["XDG_CACHE_HOME"] = str(cache)
    # Matplotlib would warn in every job, and list the machine's fonts anew.
    if not can_write(_user_folder("XDG_CONFIG_HOME", ".config") / "matplotlib"):
        os.environ.setdefault("MPLCONFIGDIR", str(cache / "matplotlib"))


def name_user() -> None:
    """Snakemake and torch ask for the user's name, and a container may run under a number that has none."""
    try:
        getpass.getuser()
    except (KeyError, OSError):
        os.environ["USER"] = str(os.getuid())


def home() -> Path:
    """The user's home. For a user without one, it is a path below which nothing can be written."""
    try:
        return Path.home()
    except RuntimeError:
        return Path(os.devnull)


def _user_folder(variable: str, usual: str) -> Path:
    return Path(os.environ.get(variable) or home() / usual)
