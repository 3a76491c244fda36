"""The manual's own parts, as the files and lines of config that a reader would copy."""

import re
from pathlib import Path

import yaml

MANUAL = Path(__file__).resolve().parents[1] / "docs/ideas.md"


def blocks(heading, language):
    section = MANUAL.read_text().partition(f"## {heading}\n")[2].partition("\n## ")[0]
    return re.findall(rf"```{language}\n(.*?)```", section, re.S)


def copy_parts(folder):
    """Write each part's file into the folder, and return the systems that name them."""
    systems = {}
    for heading in ("A grammar family", "A teacher", "An objective"):
        (code,), (line,) = blocks(heading, "python"), blocks(heading, "yaml")
        assert line.count("\n") == 1
        (name,) = system = yaml.safe_load(line)
        (folder / f"{name}.py").write_text(code)
        systems |= system
    return systems
