"""The public files that a tool builds from."""

from collections.abc import Collection
from pathlib import Path

from vidgram.sources.registry import load_sources
from vidgram.sources.retrieve import retrieve


def retrieved(data: Path, names: Collection[str]) -> dict[str, Path]:
    """The file of each named source in the folder `data`. Any that the folder lacks is downloaded."""
    files = {}
    for name, source in load_sources().items():
        if name in names:
            files[name] = data.expanduser() / source.path
            if not files[name].exists():
                retrieve(source, files[name])
    return files
