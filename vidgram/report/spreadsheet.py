"""CSV files in which text stays text when a spreadsheet opens them."""

import csv
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from vidgram.base.errors import InputError
from vidgram.base.files import read_lines

# The apostrophe is guarded too, so that reading can undo every guard.
_NEEDS_GUARD = re.compile(r"(?!-\d+(\.\d+)?(e-?\d+)?$)[=+\-@']")


def _guard(value: object) -> str:
    text = "" if value is None else " ".join(str(value).split())
    return f"'{text}" if _NEEDS_GUARD.match(text) else text


def write_csv(path: Path, columns: Sequence[str], records: Iterable[Mapping[str, object]]) -> None:
    """Write a line for each record. A cell that would be a formula gets a leading apostrophe."""
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(map(_guard, columns))
        writer.writerows([_guard(record.get(column)) for column in columns] for record in records)


def read_csv(path: Path) -> Iterator[tuple[int, list[str]]]:
    """The line number and cells of each row that is not empty, without their guards."""
    reader = csv.reader((f"{line}\n" for line in read_lines(path)), skipinitialspace=True)
    try:
        for row in reader:
            cells = [" ".join(cell.split()).removeprefix("'") for cell in row]
            if any(cells):
                yield reader.line_num, cells
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num} is not CSV: {error}.") from error
