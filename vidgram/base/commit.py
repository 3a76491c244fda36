"""Which code is running."""

import subprocess
from functools import cache
from pathlib import Path

from vidgram.base.version import __version__

_CODE = ("vidgram", "rules", "scripts", "Snakefile")
"""A study rewrites the results that a checkout tracks, and its settings are in its records."""


@cache
def commit(root: Path = Path(__file__).parents[2]) -> str:
    """That of the checkout, with `-dirty` if its code has been changed. For an installed package, its version.

    The first answer is kept, so ask before long work: the checkout may move on while the code that was loaded runs.
    """

    def git(*arguments: str) -> str:
        # Without its optional locks, git leaves the index to the user's own commands.
        command = ["git", "--no-optional-locks", "-C", str(root), *arguments]
        return subprocess.run(command, capture_output=True, text=True, errors="replace", check=True).stdout.strip()

    # An environment may lie within some other project's repository.
    if not (root / ".git").exists():
        return __version__
    try:
        changes = git("status", "--porcelain", "--untracked-files=normal", "--", *_CODE)
        return git("rev-parse", "HEAD") + ("-dirty" if changes else "")
    except (OSError, subprocess.CalledProcessError):
        return f"{__version__}-unknown-commit"
