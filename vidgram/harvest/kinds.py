"""Which kind of our files a user has named, by its beginning and otherwise by its suffix, and what reads that kind."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import Enum
from io import BufferedReader
from pathlib import Path

from vidgram.base.errors import InputError
from vidgram.base.files import lines_of, unpacked, walk
from vidgram.base.run_files import GRAMMAR, WEIGHTS
from vidgram.evaluation.notation import bracketed_texts
from vidgram.evaluation.trees import SUFFIXES as TREE_SUFFIXES
from vidgram.subtitles.formats import FORMATS, OPENINGS, UNSUPPORTED
from vidgram.subtitles.names import MEDIA_SUFFIXES, split_suffix
from vidgram.subtitles.sources import ARCHIVE_SUFFIXES
from vidgram.subtitles.stamps import stamped_entries
from vidgram.subtitles.strays import is_paperwork
from vidgram.subtitles.tables import find_header, is_table


class Kind(Enum):
    """Each value completes a sentence that begins with the file's name."""

    TEXT = "holds plain text"
    SENTENCES = "holds harvested sentences"
    TREES = "holds trees"
    SUBTITLES = "holds subtitles, or a transcript with times"
    SHEET = "is a sheet of videos"
    MEDIA = "is a video or a recording"
    ARCHIVE = "is an archive"
    FOLDER = "is a folder"
    GRAMMAR = "is a saved grammar"


TIMING = re.compile(r"^\s*[\d:]*\d:\d\d[.,]\d+\s*(?:-->|,)\s*[\d:]*\d:\d\d[.,]\d", re.MULTILINE)
"""The line that times a cue of SubRip, WebVTT or SubViewer."""

_HEAD_BYTES, _HEAD_LINES = 32_768, 200
_SUBTITLE_OPENINGS = {
    **OPENINGS,
    ".vtt": re.compile(r"WEBVTT"),
    ".ass": re.compile(r"\[Script Info\]", re.IGNORECASE),
    ".smi": re.compile(r"<sami[\s>]", re.IGNORECASE),
    ".xml": re.compile(r"(?:<[?!][^>]*>\s*)*<(?:\w+:)?(?:tt|timedtext|transcript)[\s>]"),
    ".sub": re.compile(r"\{\d+\}\{\d*\}"),
    ".scc": re.compile(r"Scenarist_SCC"),
}
_JSON = re.compile(r'[\[\s]*\{\s*"')
_WORD_LIST = re.compile(r'"words"\s*:(?!\s*\[\s*\{)')
"""A harvested sentence lists its words as strings, and a recogniser lists them as objects with their times."""
_TIMED_JSON = re.compile(r'"(?:segments|events|wireMagic|start|offsets?|timestamps?)"\s*:|\A\{\s*"text"[^\n]*\Z')
_GRAMMAR = re.compile(r'\{\s*"format": "vidgram-grammar"')
_NESTED = re.compile(r"\(\s*[^\s()]*\s*\(|\((?:[A-Z][\w-]*) [^()]*\([A-Z]|\A\( [^()]+ \( ")
_MEDIA = re.compile(rb"....(?:ftyp|moov)|\x1a\x45\xdf\xa3|RIFF|OggS|fLaC|ID3|FLV\x01|\0\0\x01\xba", re.DOTALL)
_ARCHIVE = re.compile(rb"PK\x03\x04|.{257}ustar", re.DOTALL)
_NAMED_FILE = re.compile(
    rf'\S(?:{"|".join(map(re.escape, [*FORMATS, *MEDIA_SUFFIXES]))})"?\s*(?:[,;|\t]|$)', re.IGNORECASE
)
_SUFFIXES_OF_TEXT = (".txt", ".csv", ".tsv", ".json", ".jsonl", ".xml")
"""These say nothing sure about what a file holds."""

_HARVEST = "`vidgram harvest {name} -o sentences.jsonl` cuts it into sentences"
_TRAIN = "`vidgram train {name} -o DIR` learns from it, and `vidgram parse MODEL {name}` writes its trees"
_ADVICE = {
    Kind.TEXT: _TRAIN,
    Kind.SENTENCES: _TRAIN,
    Kind.TREES: "`vidgram train {name} -o DIR` learns from their words, and `vidgram score {name} PREDICTED` "
    "scores against them",
    Kind.GRAMMAR: "`vidgram parse FOLDER FILE` parses with it, and `vidgram train --start-from FOLDER` "
    "trains it further",
    Kind.MEDIA: "`vidgram harvest {name} -o sentences.jsonl` reads its subtitles, or with --transcriber its speech",
}


@contextmanager
def opened(path: Path) -> Iterator[tuple[Kind, Iterator[str]]]:
    """The kind of a file, folder or pipe, and its lines. A pipe is judged by what has arrived, so no line waits."""
    if path.is_dir():
        yield _kind_of_folder(path), iter(())
        return
    with path.open("rb", buffering=_HEAD_BYTES) as stream:
        yield _kind_of_file(path.name, _head(stream, str(path))), lines_of(stream, str(path))  # type: ignore[arg-type]


def kind_of(path: Path) -> Kind | None:
    """The kind of a file or folder. None for a pipe, and for what cannot be read: its reader will say why."""
    with suppress(OSError, InputError):
        if path.is_file() or path.is_dir():
            with opened(path) as (kind, _):
                return kind
    return None


def is_pipe(path: Path) -> bool:
    """Standard input counts as one even where the shell has joined it to a file."""
    return path.is_fifo() or str(path).startswith(("/dev/stdin", "/dev/fd/"))


def wrong_kind(path: Path, kind: Kind, wanted: str) -> InputError:
    """The error for a command that needs the `wanted` kind. It names the command that reads this one."""
    # What came through a pipe has no name that another command could be given.
    name = "FILE" if is_pipe(path) else path
    advice = _ADVICE.get(kind, _HARVEST).format(name=name)
    return InputError(f"{path} {kind.value}, and this needs {wanted}. {advice}.")


def subtitle_suffix(path: Path) -> str | None:
    """The usual suffix of the subtitles that a file holds, or None if it holds none."""
    with path.open("rb", buffering=_HEAD_BYTES) as stream:
        return _subtitle_suffix(_text(_head(stream, str(path))))  # type: ignore[arg-type]


def _head(stream: BufferedReader, place: str) -> bytes:
    """The first bytes, which stay to be read."""
    if (content := unpacked(stream, place)) is stream:
        return stream.peek()
    head = content.read(_HEAD_BYTES)
    stream.seek(0)
    return head


def _text(head: bytes) -> str:
    """Only its ASCII matters, which UTF-16 has too, between NULs."""
    text = head.replace(b"\0", b"").decode(errors="ignore").lstrip("\ufeff \t\r\n")
    return "\n".join(text.splitlines()[:_HEAD_LINES])


def _kind_of_folder(folder: Path) -> Kind:
    if (folder / GRAMMAR).is_file() and (folder / WEIGHTS).is_file():
        return Kind.GRAMMAR
    found = Kind.FOLDER
    for _, entry in walk(folder):
        stem, suffix = split_suffix(entry.name)
        is_ours = suffix in (*TREE_SUFFIXES, *FORMATS, *UNSUPPORTED, *MEDIA_SUFFIXES)
        if (is_ours and not is_paperwork(stem)) or entry.name.lower().endswith(ARCHIVE_SUFFIXES):
            if not (suffix in TREE_SUFFIXES or (suffix == ".txt" and kind_of(Path(entry.path)) is Kind.TREES)):
                return Kind.FOLDER
            found = Kind.TREES
    return found


def _kind_of_file(name: str, head: bytes) -> Kind:
    text, suffix = _text(head), split_suffix(name)[1]
    if suffix == ".xlsx":
        return Kind.SHEET
    if name.lower().endswith(ARCHIVE_SUFFIXES) or (b"\0" in head and _ARCHIVE.match(head)):
        return Kind.ARCHIVE
    if suffix in MEDIA_SUFFIXES or (b"\0" in head and _MEDIA.match(head)):
        return Kind.MEDIA
    if _GRAMMAR.match(text) or name == WEIGHTS:
        return Kind.GRAMMAR
    if _are_trees(text) or (suffix in TREE_SUFFIXES and "(" in text):
        return Kind.TREES
    if _subtitle_suffix(text) or (suffix in (*FORMATS, *UNSUPPORTED) and suffix not in _SUFFIXES_OF_TEXT):
        return Kind.SUBTITLES
    if _JSON.match(text) or suffix == ".jsonl":
        return Kind.SENTENCES
    return Kind.SHEET if _lists_files(text) else Kind.TEXT


def _are_trees(text: str) -> bool:
    """Whether most of it lies in brackets, and some in nested ones. Captions such as "(applause)" are not nested."""
    runs = []
    # The last tree may be cut off.
    with suppress(InputError):
        for _, run in bracketed_texts(text.splitlines(), ""):
            runs.append(run)
    if not runs:
        return bool(_NESTED.match(text))
    bracketed = [run for run in runs if run.startswith("(") and run.endswith(")")]
    return 2 * len(bracketed) > len(runs) and any(map(_NESTED.search, bracketed))


def _subtitle_suffix(text: str) -> str | None:
    for suffix, opening in _SUBTITLE_OPENINGS.items():
        if opening.match(text):
            return suffix
    if _JSON.match(text):
        if _WORD_LIST.search(text) or not _TIMED_JSON.search(text):
            return None
        return ".jsonl" if re.match(r"\{.*\}\n\{", text) else ".json"
    if find_header(text.splitlines()):
        return ".tsv"
    if TIMING.search(text) and "-->" not in text:
        return ".sbv"
    return ".txt" if TIMING.search(text) or is_table(text.splitlines()) or _has_stamps(text) else None


def _has_stamps(text: str) -> bool:
    """Whether a harvest would take time stamps out of it: about one in six lines, or more."""
    try:
        entries = stamped_entries(text, "")
    except InputError:
        return True
    said = entries if isinstance(entries, str) else " ".join(entry[3] or "" for entry in entries)
    lines = sum(bool(line.strip()) for line in text.splitlines())
    return bool(said) and sum(map(str.isdigit, text)) - sum(map(str.isdigit, said)) >= lines / 2


def _lists_files(text: str) -> bool:
    """Whether most lines, but for a header, have a cell that names a video or subtitles."""
    rows = [line for line in text.splitlines() if line.strip()][1:]
    return 2 * sum(bool(_NAMED_FILE.search(row)) for row in rows) > len(rows)
