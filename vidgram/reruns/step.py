"""A piece of a study's work, and the receipt that lies beside its result and says what that was made from."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from vidgram.base.digests import digest_of, file_digest, remembered
from vidgram.base.errors import InputError
from vidgram.base.files import read_record, walk, write_record
from vidgram.base.swap import current
from vidgram.reruns.inputs import MEMORY, Input, Stock

KIND, VERSION = "receipt", 1


@dataclass(frozen=True, eq=False)
class Step:
    outputs: Sequence[str]
    """Files and folders."""
    inputs: Mapping[str, Sequence["Step | Input"]] = field(default_factory=dict)
    """By their part in the work."""
    params: Mapping[str, Any] = field(default_factory=dict)
    """All else that the work is given."""
    identity: Mapping[str, Any] = field(default_factory=dict)
    """As much of `params` as decides the result."""
    first_params: Sequence[Any] | None = None
    """What the first release recorded for the same work. None if its result is not to be kept."""
    waits: Sequence["Step"] = ()
    """Steps that come first, but whose results decide nothing here."""
    telling: Sequence[str] = ()
    """The names of the files that tell one result from another, if not all do. A path or a timing must not."""
    gist: Callable[[Path], str] = file_digest
    """The digest of one of those."""
    in_place: bool = False
    """The work swaps its own files in, as a trainer does that keeps a checkpoint beside them."""
    derived: Sequence[str] = ()
    """Patterns of the files beside the outputs that a new result makes stale."""
    allow_missing: bool = False
    """The user has said that the absent files are not to be waited for."""

    def __repr__(self) -> str:
        return f"Step({self.path})"

    @property
    def path(self) -> str:
        return self.outputs[0]

    @property
    def reads(self) -> list[Input]:
        return [entry for entries in self.inputs.values() for entry in entries if isinstance(entry, Input)]

    @property
    def follows(self) -> list["Step"]:
        """The steps whose results it reads, or that write what it reads."""
        entries = (entry for entries in self.inputs.values() for entry in entries)
        return [step for entry in entries if (step := entry if isinstance(entry, Step) else entry.maker)]

    def beside(self, kind: str) -> Path:
        """The name of something hidden that belongs with the result."""
        return Path(self.path).with_name(f".{Path(self.path).name}.{kind}")

    def files(self) -> dict[str, Path]:
        """All that the outputs hold now, by their names from the output's own on."""
        files: dict[str, Path] = {}
        for output in map(Path, self.outputs):
            if output.is_dir():
                files |= {f"{output.name}/{name}": output / name for name, _ in walk(output)}
            elif (file := current(output.parent, output.name)).exists():
                files[output.name] = file
        return files

    def result(self) -> str | None:
        """The digest of what the outputs hold now. None if one of them is absent or unreadable."""
        if not all(current(output.parent, output.name).exists() for output in map(Path, self.outputs)):
            return None
        files = [file for file in self.files().values() if not self.telling or file.name in self.telling]
        memory = MEMORY / f"{digest_of(self.path)[:32]}.json"
        with suppress(InputError):
            return remembered(files, lambda: digest_of([self.gist(file) for file in files]), memory)
        return None

    def receipt(self) -> "Receipt | None":
        return Receipt.read(self.beside(KIND))


def without(settings: Any, key: str) -> Any:
    """Nested mappings and lists, with this key left out at every depth, but for the `options` of a user's class."""
    if isinstance(settings, Mapping):
        kept = {name: value for name, value in settings.items() if name != key}
        return {name: value if name == "options" else without(value, key) for name, value in kept.items()}
    return [without(value, key) for value in settings] if isinstance(settings, list | tuple) else settings


Inputs = Mapping[str, Sequence[Step | Input]]
Stocks = dict[str, list[Stock]]


class Receipt(NamedTuple):
    identity: str
    """The digest of the step's."""
    inputs: Stocks
    result: str
    files: list[str]
    """The names of the result's."""
    finished: float
    """When."""
    adopted: bool = False
    """The result is the first release's, which wrote no receipts."""

    def write(self, path: Path) -> None:
        inputs = {role: [stock._asdict() for stock in stocks] for role, stocks in self.inputs.items()}
        write_record(path, KIND, VERSION, self._asdict() | {"inputs": inputs})

    @classmethod
    def read(cls, path: Path) -> "Receipt | None":
        if not path.exists():
            return None
        record = read_record(path, KIND, VERSION)
        record["inputs"] = {
            role: [Stock(**stock | {"places": tuple(stock["places"])}) for stock in stocks]
            for role, stocks in record["inputs"].items()
        }
        return cls(**record)
