"""Each image's regions, from supplied features or a detector. A region's row is its box and then its vector."""

import base64
import codecs
import logging
from collections.abc import Collection, Iterator
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import IO, Any

import numpy as np
from tqdm import tqdm

from vidgram.base.errors import InputError
from vidgram.media.archives import open_members
from vidgram.neural.hardware import Hardware
from vidgram.video.store import Features, write_store

Regions = Iterator[tuple[str, np.ndarray]]
"""Each image's id and its rows, (regions, 4 + width), the most confident first."""

log = logging.getLogger(__name__)


def store_regions(regions: Regions, images: Collection[str], count: int, origin: Path, output: Path) -> None:
    """Keep the leading `count` regions of each of `images`. Every one must have some."""
    wanted = set(images)
    regions = (item for item in regions if item[0] in wanted)
    if (first := next(regions, None)) is None:
        raise InputError(f"{origin} has regions for none of the listed images, such as {min(wanted)}.")
    width = first[1].shape[1]

    def blocks() -> Iterator[Features]:
        counts: dict[str, int] = {}
        for image, rows in tqdm(chain([first], regions), "Regions", len(wanted), unit="image", disable=None):
            if image in counts:
                raise InputError(f"{origin} holds the image {image} twice.")
            if rows.shape[1] != width or not np.isfinite(rows).all():
                raise InputError(f"{origin}: the features of {image} are not all finite and of width {width - 4}.")
            counts[image] = len(rows[:count])
            yield image, rows[:count], 0, 0
        if absent := sorted(wanted - set(counts)):
            raise InputError(f"{origin} lacks {len(absent):,} of the listed images, such as {absent[0]}.")
        log.info("Stored %d regions of %d images.", sum(counts.values()), len(counts))

    write_store(output, {"kind": "regions", "count": count}, width, blocks())


def read_supplied(source: Path) -> Regions:
    """From bottom-up-attention's lines: id, width, height, count, and then boxes and features as base64 float32."""
    with ExitStack() as stack:
        files: Iterator[tuple[Any, IO[bytes]]]
        if source.is_file() and ".tsv" in source.name.lower() and not source.name.endswith((".zip", ".gz")):
            files = iter([(source.name, stack.enter_context(source.open("rb")))])
        else:
            files = stack.enter_context(open_members(source, ["*.[tT][sS][vV]", "*.tsv.*"]))
        for name, stream in files:
            for number, line in enumerate(stream, 1):
                cells = line.removeprefix(codecs.BOM_UTF8).split()
                if not cells or cells[0] == b"image_id":
                    continue
                try:
                    image, _, _, count, boxes, features = cells
                    arrays = [np.frombuffer(base64.b64decode(cell), "<f4") for cell in (boxes, features)]
                    rows = np.hstack([arrays[0].reshape(int(count), 4), arrays[1].reshape(int(count), -1)])
                    yield Path(image.decode()).stem, rows
                except ValueError as error:
                    raise InputError(
                        f"{source}: line {number} of {name} does not have the six tab-separated columns image_id, "
                        f"image_w, image_h, num_boxes, boxes and features ({error})."
                    ) from error


def detect(weights: str, folder: Path, images: Collection[str], hardware: Hardware) -> Regions:
    """A region is one of the detector's queries: its box, and the decoder's last state for it."""
    import torch
    from PIL import Image

    from vidgram.grounding.detection import Detector

    files = {file.stem: file for file in folder.rglob("*") if file.suffix.lower() in (".jpg", ".jpeg", ".png")}
    if absent := [image for image in images if image not in files]:
        raise InputError(f"{folder} lacks {len(absent):,} of the listed images, such as {absent[0]}.jpg.")
    detector = Detector(weights, hardware)
    for image in images:
        try:
            with Image.open(files[image]) as file:
                picture = file.convert("RGB")
        except OSError as error:
            raise InputError(f"{files[image]} cannot be read as an image: {error}.") from error
        chances, boxes, states = detector(picture)
        rows = torch.cat([boxes * boxes.new_tensor(picture.size * 2), states], 1)
        yield image, rows[chances.amax(1).argsort(descending=True)].cpu().numpy()
