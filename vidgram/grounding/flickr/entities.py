"""Flickr30k Entities (Plummer et al. 2017) as it is published: lists of images, marked captions, and boxes."""

import io
import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from vidgram.base.errors import InputError
from vidgram.base.files import read_lines
from vidgram.media.archives import open_members

SPLITS = ("train", "val", "test")

_PIECE = re.compile(r"\[/EN#(\d+)/\S* ([^\]]*)\]|\S+")
_CORNERS = ("xmin", "ymin", "xmax", "ymax")


class Phrase(NamedTuple):
    """`words[start:end]` of its caption."""

    start: int
    end: int
    boxes: list[list[int]]
    """Left, top, right and bottom pixel, counted from 0. A scene or something not visual has none."""


@dataclass(frozen=True)
class Caption:
    image: str
    size: tuple[int, int]
    """The image's width and height."""
    words: list[str]
    phrases: list[Phrase]


def read_splits(lists: Sequence[Path]) -> dict[str, list[str]]:
    """The image ids of SPLITS, from a file for each."""
    splits, owners = {}, dict[str, Path]()
    for split, path in zip(SPLITS, lists, strict=True):
        splits[split] = [Path(line.strip()).stem for line in read_lines(path) if line.strip()]
        if not splits[split]:
            raise InputError(f"{path} lists no image.")
        for image in splits[split]:
            if image in owners:
                raise InputError(f"{path} lists the image {image}, which {owners[image]} has listed already.")
            owners[image] = path
    return splits


def read_entities(annotations: Path, images: Collection[str]) -> list[Caption]:
    """The captions of these images in order, from `annotations.zip` or the folder that it unpacks to."""
    wanted = set(images)
    with open_members(annotations, ["*.txt", "*.xml"]) as members:
        files = {name.name: stream.read() for name, stream in members if name.stem in wanted}
    captions = []
    for image in images:
        if lacking := [name for name in (f"{image}.txt", f"{image}.xml") if name not in files]:
            raise InputError(f"{annotations} lacks {lacking[0]}, and the lists of images name {image}.")
        try:
            size, chains = _boxes(ElementTree.fromstring(files[f"{image}.xml"]))
            lines = io.TextIOWrapper(io.BytesIO(files[f"{image}.txt"]), "utf-8-sig")
            captions += [Caption(image, size, *_parse(line, chains)) for line in lines if line.strip()]
        except (ElementTree.ParseError, ValueError) as error:
            raise InputError(f"{annotations}: the files of the image {image} are damaged: {error}.") from error
    return captions


def _boxes(root: ElementTree.Element) -> tuple[tuple[int, int], dict[str, list[list[int]]]]:
    def number(parent: ElementTree.Element, path: str) -> int:
        if (text := parent.findtext(path)) is None:
            raise ValueError(f"there is no {path}")
        return int(text)

    chains = defaultdict(list)
    for thing in root.iterfind("object[bndbox]"):
        for name in thing.iterfind("name"):
            chains[(name.text or "").strip()].append([number(thing, f"bndbox/{corner}") - 1 for corner in _CORNERS])
    return (number(root, "size/width"), number(root, "size/height")), chains


def _parse(line: str, chains: dict[str, list[list[int]]]) -> tuple[list[str], list[Phrase]]:
    words: list[str] = []
    phrases = []
    for piece in _PIECE.finditer(line):
        if piece[0].startswith("[/EN#") and not (piece[2] or "").strip():
            raise ValueError(f"the phrase at {piece[0]} is empty or never closed")
        start = len(words)
        words += (piece[2] or piece[0]).split()
        if piece[1]:
            phrases.append(Phrase(start, len(words), chains.get(piece[1], [])))
    return words, phrases
