"""Captions of DiDeMo, YouCook2 and MSR-VTT, from their annotation files or the Pentathlon's; or plain text."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any, NamedTuple

from vidgram.base.errors import InputError
from vidgram.base.files import parse_json, read_lines
from vidgram.datasets import pentathlon
from vidgram.media.archives import is_archive, open_members
from vidgram.text.sentences import Sentence
from vidgram.text.tokens import tokenize

_MAX_BYTES = 200_000_000
_DIDEMO_SEGMENT_SECONDS = 5.0
_SPLITS = {"training": "train", "validation": "val", "validate": "val", "testing": "test"}


class _Caption(NamedTuple):
    id: str
    video: str
    start: float | None
    end: float | None
    text: str
    split: str | None
    """None where the file does not say."""


def _didemo(annotations: Any, file_name: str) -> Iterator[_Caption]:
    # Only the official file's name tells the split.
    split = {f"{name}_data.json": name for name in ("train", "val", "test")}.get(file_name)
    for item in annotations:
        # Several annotators chose a first and a last segment. Take the commonest choice.
        first, last = Counter(map(tuple, item["times"])).most_common(1)[0][0]
        start, end = first * _DIDEMO_SEGMENT_SECONDS, (last + 1) * _DIDEMO_SEGMENT_SECONDS
        video = item["video"].rsplit(".", 1)[0]
        yield _Caption(str(item["annotation_id"]), video, start, end, item["description"], split)


def _youcook2(annotations: Any, _: str) -> Iterator[_Caption]:
    for video, record in annotations["database"].items():
        for step in record["annotations"]:
            start, end = map(float, step["segment"])
            yield _Caption(f"{video}:{step['id']}", video, start, end, step["sentence"], record["subset"])


def _msrvtt(annotations: Any, _: str) -> Iterator[_Caption]:
    # A video's "start time" is its place in the YouTube original. The captions describe all of the clip.
    splits = {video["video_id"]: video["split"] for video in annotations["videos"]}
    for item in annotations["sentences"]:
        video = item["video_id"]
        yield _Caption(str(item["sen_id"]), video, None, None, item["caption"], splits[video])


_ANNOTATIONS: dict[str, tuple[Callable[[Any, str], Iterator[_Caption]], str]] = {
    "didemo": (_didemo, "*_data.json"),
    "youcook2": (_youcook2, "*annotations_trainval.json"),
    "msrvtt": (_msrvtt, "*videodatainfo.json"),
}
"""Each format's reader, and the names of its files within an archive."""

FORMATS = (*_ANNOTATIONS, "pentathlon", "text")


def read_captions(
    path: Path,
    format: str,
    split: str | None = None,
    *,
    language: str = "en",
    expected: int | None = None,
    tokenized: bool = False,
) -> Iterator[Sentence]:
    """The captions of `split` (train, val or test; None for all) in the files' order, repeats included.

    An annotation file may lie in a zip or tar archive. `text` is one caption a line, and has no splits.
    `pentathlon` takes one of a benchmark's releases, as an archive or a folder: 1 has train and val, and 2 has test.
    `expected` is the number of captions that there must be; it is checked before the first is given.
    With `tokenized`, captions are only split at blanks.
    """
    if format not in FORMATS:
        raise InputError(f"{format!r} is not a format of captions. Choose from {', '.join(FORMATS)}.")
    captions = list(_pentathlon(path, split)) if format == "pentathlon" else _read_file(path, format)
    if not captions:
        raise InputError(f"{path} holds no caption.")
    if split:
        captions = _of_split(captions, split, path)
    if expected is not None and len(captions) != expected:
        raise InputError(
            f"{path} has {len(captions):,} captions{f' in {split}' if split else ''}, and {expected:,} were "
            "expected. Some copies of a benchmark drop repeated captions or missing videos."
        )
    split_words = str.split if tokenized else partial(tokenize, language=language)
    return (
        Sentence(item.id, item.video, item.start, item.end, tuple(split_words(item.text)), language)
        for item in captions
    )


def youcook2_videos(path: Path, split: str | None = None) -> set[str]:
    """The YouTube ids in YouCook2's annotation file, which section 4.1 leaves out of HowTo100M; or those of a split."""
    captions = _read_file(path, "youcook2")
    if not (videos := {caption.video for caption in captions if split in (None, _short_name(caption.split or ""))}):
        raise InputError(f"{path} holds no caption{f' of the split {split}' if split else ''}.")
    return videos


def _pentathlon(release: Path, split: str | None) -> Iterator[_Caption]:
    for name in [_short_name(split)] if split else pentathlon.SPLITS:
        for identifier, video, text in pentathlon.read_split(release, name):
            yield _Caption(identifier, video, None, None, text, name)


def _read_file(path: Path, format: str) -> list[_Caption]:
    if not path.is_file():
        raise InputError(f"{path} is not a file.")
    return list(_text(path)) if format == "text" else _annotated(path, format)


def _text(path: Path) -> Iterator[_Caption]:
    for number, line in enumerate(read_lines(path), 1):
        if line.strip():
            name = f"{path.stem}:{number}"
            yield _Caption(name, name, None, None, line, None)


def _annotated(path: Path, format: str) -> list[_Caption]:
    reader, pattern = _ANNOTATIONS[format]
    captions: list[_Caption] = []
    for name, content in _documents(path, pattern):
        try:
            annotations = parse_json(content, name)
        except InputError as error:
            raise InputError(f"{path} is not a JSON annotation file or an archive of one: {error}") from error
        try:
            captions += reader(annotations, PurePosixPath(name).name)
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            raise InputError(f"{path} does not have the layout of {format} annotations: {error!r}.") from error
    for caption in captions:
        if not isinstance(caption.text, str):
            raise InputError(f"{path}: caption {caption.id} is {caption.text!r}, which is not text.")
        start, end = caption.start, caption.end
        if start is not None and end is not None and not 0 <= start <= end < math.inf:
            raise InputError(f"{path}: caption {caption.id} runs from {start} to {end} seconds.")
    return captions


def _documents(path: Path, pattern: str) -> list[tuple[str, bytes]]:
    """The name and content of the file or, if it is an archive, of its annotation files."""
    if not is_archive(path):
        with path.open("rb") as stream:
            return [(path.name, _content(stream, str(path)))]
    with open_members(path, ["*.json"]) as members:
        found = {str(name): _content(stream, f"{path}/{name}") for name, stream in members}
    return [(name, found[name]) for name in _members(found, pattern, path)]


def _content(stream: IO[bytes], place: str) -> bytes:
    if len(content := stream.read(_MAX_BYTES + 1)) > _MAX_BYTES:
        raise InputError(f"{place} is larger than {_MAX_BYTES // 10**6} MB, which no annotation file is.")
    return content


def _members(names: Iterable[str], pattern: str, archive: Path) -> list[str]:
    # Archives made on macOS have a hidden twin of each file.
    found = [name for name in names if name.endswith(".json") and not PurePosixPath(name).match(".*")]
    members = found if len(found) == 1 else [name for name in found if PurePosixPath(name).match(pattern)]
    if not members:
        raise InputError(f"{archive} holds no file named like {pattern}.")
    return sorted(members)


def _of_split(captions: list[_Caption], split: str, path: Path) -> list[_Caption]:
    wanted = (None, _short_name(split))
    chosen = [caption for caption in captions if (caption.split and _short_name(caption.split)) in wanted]
    if not chosen:
        present = sorted({_short_name(caption.split) for caption in captions if caption.split})
        raise InputError(f"{path} has no split {split!r}. It has {', '.join(present)}.")
    return chosen


def _short_name(split: str) -> str:
    return _SPLITS.get(split.lower(), split.lower())
