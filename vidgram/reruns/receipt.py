"""The receipt that lies beside a step's result, and says what that was made from."""

from pathlib import Path
from typing import Any, NamedTuple

from vidgram.base.files import parse_json, read_record, write_record
from vidgram.reruns.inputs import Fingerprint

KIND, VERSION = "receipt", 2

Fingerprints = dict[str, list[Fingerprint]]
"""For each role of a step's inputs, such as `text` or `models`, a fingerprint of each input in that role."""


class Receipt(NamedTuple):
    identity: str
    """The digest of the settings that decided the result."""
    settings: dict[str, Any] | None
    """Those settings, so that a change can be named. Version 1 did not store them."""
    inputs: Fingerprints
    result: str
    """The digest of the result."""
    files: dict[str, int | None]
    """The size in bytes of each of the result's files, by its name. Version 1 stored no sizes."""
    finished: float
    """The time at which the work ended, in seconds since 1970."""
    adopted: bool = False
    """Whether the result is the first release's, and got its receipt from that release's records."""

    def write(self, path: Path) -> None:
        inputs = {role: [entry._asdict() for entry in entries] for role, entries in self.inputs.items()}
        write_record(path, KIND, VERSION, self._asdict() | {"inputs": inputs})

    @classmethod
    def read(cls, path: Path) -> "Receipt | None":
        """The receipt in this file, of either version. None if there is no such file."""
        if not path.exists():
            return None
        content = parse_json(path.read_bytes(), str(path))
        if isinstance(content, dict) and content.get("version") == 1:
            record = read_record(path, KIND, 1)
            record |= {"settings": None, "files": dict.fromkeys(record["files"])}
        else:
            record = read_record(path, KIND, VERSION)
        record["inputs"] = {
            role: [Fingerprint(**entry | {"places": tuple(entry["places"])}) for entry in entries]
            for role, entries in record["inputs"].items()
        }
        return cls(**record)
