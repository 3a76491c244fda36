"""A sheet that lists videos and their subtitles, in place of a folder: CSV, TSV or Excel's .xlsx."""

import csv
import io
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from vidgram.base.errors import InputError
from vidgram.base.files import preview, read_whole, refuse_bomb
from vidgram.media.archives import DAMAGE, open_zip
from vidgram.subtitles.tables import find_header

_HEADINGS = {
    "id": ("id", "video id"),
    "video": ("video", "videos", "video file", "video path", "file", "file name", "filename", "path"),
    "subtitles": ("subtitles", "subtitle", "subtitle file", "subtitles file", "captions", "transcript"),
}
_COLUMNS = {heading: column for column, headings in _HEADINGS.items() for heading in headings}
_HEADER_ROWS = 20
"""The header may follow a title."""
_HEAD = 100_000
"""The bytes in which a header is looked for."""
_MAX_BYTES = 200_000_000
"""A million rows take half of this."""


class Row(NamedTuple):
    id: str
    video: Path | None
    subtitles: Path | None


def is_sheet(path: Path) -> bool:
    suffix = path.suffix.lower()
    if suffix not in (".csv", ".tsv", ".xlsx") or not path.is_file():
        return False
    if suffix == ".xlsx":
        return True
    with path.open("rb") as file:
        return not find_header(preview(file.read(_HEAD)).splitlines())


def read_sheet(path: Path) -> list[Row]:
    """Each video once, with its files' paths taken from the sheet's folder. Other columns are ignored."""
    found: dict[str, tuple[int, Row]] = {}
    for number, cells in _records(path):
        video, subtitles = (_locate(path.parent, cells.get(column)) for column in ("video", "subtitles"))
        if not (file := video or subtitles):
            raise InputError(f"{path}, row {number} has an id, and neither a video nor subtitles.")
        row = Row(cells.get("id") or file.stem, video, subtitles)
        first, earlier = found.setdefault(row.id, (number, row))
        if earlier != row:
            raise InputError(
                f"{path}: rows {first} and {number} are both the video {row.id}. Tell them apart in a column `id`."
            )
    if not found:
        raise InputError(f"{path} lists no video.")
    return [row for _, row in found.values()]


def _locate(folder: Path, cell: str | None) -> Path | None:
    if not cell:
        return None
    name = cell.replace("\\", "/")
    if name.isascii():
        return folder / name
    # macOS stores an accented letter as two characters, and a keyboard types one.
    spellings = [folder / name, *(folder / unicodedata.normalize(form, name) for form in ("NFC", "NFD"))]
    return next(filter(Path.exists, spellings), spellings[0])


def _records(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    """The number of each row below the header, and its filled cells by column."""
    tables = _readings(path)
    # A title such as "Videos" looks like a header too, so the row with most headings wins.
    headers = [(_header(row), at, table) for table in tables for at, row in enumerate(table[:_HEADER_ROWS])]
    header, at, table = max(headers, key=lambda found: _fit(found[0]), default=([], 0, []))
    if not {"video", "subtitles"} & set(header):
        raise InputError(f"{path} has no header with a column `video` or `subtitles`.")
    for number, row in enumerate(table[at + 1 :], at + 2):
        cells = {column: cell.strip() for column, cell in zip(header, row, strict=False) if column and cell.strip()}
        if cells and "".join(row[len(header) :]).strip():
            raise InputError(f"{path}, row {number} has more cells than the header. Put a name with a comma in quotes.")
        if cells and _header(row) != header:
            yield number, cells


def _header(row: list[str]) -> list[str | None]:
    columns = [_COLUMNS.get(" ".join(cell.lower().replace("_", " ").split())) for cell in row]
    # Of two columns such as `video` and `file`, the first counts.
    return [None if column in columns[:at] else column for at, column in enumerate(columns)]


def _fit(header: list[str | None]) -> tuple[int, int]:
    return sum(map(bool, header)), len(header)


def _readings(path: Path) -> list[list[list[str]]]:
    """The tables that the file may be: a workbook's sheets, or its text under each separator."""
    if path.suffix.lower() != ".xlsx":
        with path.open("rb") as file:
            lines = list(io.StringIO(read_whole(file, str(path), _MAX_BYTES).replace("\0", "")))
        try:
            return [list(csv.reader(lines, delimiter=separator, skipinitialspace=True)) for separator in "\t;,|"]
        except csv.Error as error:
            raise InputError(f"{path} is not a sheet: {error}.") from error
    import pandas as pd

    try:
        with open_zip(path) as parts:
            refuse_bomb(str(path), sum(part.size for part in parts), path.stat().st_size)
        sheets = pd.read_excel(path, None, header=None, dtype=str, keep_default_na=False, engine="openpyxl")
    except (*DAMAGE, KeyError, ValueError) as error:
        raise InputError(f"{path} is not an Excel workbook: {error}.") from error
    return [sheet.to_numpy().tolist() for sheet in sheets.values()]
