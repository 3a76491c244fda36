"""The table of public inputs, `registry.tsv`, with the config's changes."""

import csv
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any
from urllib.parse import quote

from vidgram.base.errors import InputError
from vidgram.base.files import read_lines
from vidgram.sources.settings import SourceSettings

REGISTRY = Path(__file__).with_name("registry.tsv")
_OF_THE_ARCHIVE = ("member", "sha256", "git_blob", "videos", "archive_size")


class Source(SourceSettings):
    name: str
    path: str

    @property
    def is_whole(self) -> bool:
        """Whether the file at the address is kept as it is, and nothing is taken out of it."""
        return not (self.member or self.folder or self.videos or self.share)


def load_sources(
    overrides: Mapping[str, SourceSettings | Mapping[str, Any]] | None = None, mirror: str | None = None
) -> dict[str, Source]:
    """The sources by name. An override changes the keys that it gives; with a new name and a `path`, it adds one.

    `mirror` is the address of a copy of the data folder. Each source comes from `{mirror}/{path}`, unless an
    override gives it an address. A folder comes from `{mirror}/{path}.zip`.
    """
    table = csv.DictReader(read_lines(REGISTRY), delimiter="\t")
    rows = {row["name"]: {key: value for key, value in row.items() if value} for row in table}
    changes = {
        name: given.model_dump(exclude_unset=True) if isinstance(given, SourceSettings) else dict(given)
        for name, given in (overrides or {}).items()
    }
    sources: dict[str, Source] = {}
    for name in rows | changes:
        row, change = rows.get(name, {}), changes.get(name, {})
        if not (path := change.get("path", row.get("path"))):
            close = get_close_matches(name, rows.keys() - {name}, 1)
            raise InputError(f"The source {name!r} needs a path." + (f" Did you mean {close[0]!r}?" if close else ""))
        if "address" in change:
            row = _without(row, "instead")
        elif mirror:
            # A mirror holds what was taken out of an archive, which the archive's checksum does not describe.
            row = _without(row, "note", "instead", *(_OF_THE_ARCHIVE if "member" in row else ()))
            is_folder = any((row | change).get(key) for key in ("folder", "share"))
            row["address"] = f"{mirror.rstrip('/')}/{quote(str(path))}{'.zip' * is_folder}"
        try:
            source = Source.check({**row, **change, "name": name})
        except InputError as error:
            raise InputError(f"The source {name!r}: {error}") from None
        if twin := next((other for other in sources.values() if other.path == source.path), None):
            raise InputError(f"The sources {twin.name!r} and {name!r} have the same path, {path}.")
        sources[name] = source
    return sources


def _without(row: dict[str, str], *keys: str) -> dict[str, str]:
    return {key: value for key, value in row.items() if key not in keys}
