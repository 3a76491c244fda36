"""Features of one shard's videos, for all encoders that share a frame rate."""

import logging
import math
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np
import torch
from tqdm import tqdm

from vidgram.base.errors import InputError
from vidgram.base.files import write_record
from vidgram.media.programs import require
from vidgram.media.settings import DecodingSettings
from vidgram.neural.compute import ComputeSettings
from vidgram.neural.hardware import Hardware, choose
from vidgram.video.batches import Batch, read_ahead
from vidgram.video.catalogue import read_catalogues
from vidgram.video.encoders import Encoder, GridEncoder, SoundEncoder, load_encoder
from vidgram.video.frames import plan_rows, samples_per_row
from vidgram.video.journal import Journal
from vidgram.video.settings import EncoderSettings
from vidgram.video.store import VERSION, Features, digest_of, write_store

log = logging.getLogger(__name__)


def hardware_for(encoders: Iterable[EncoderSettings], compute: ComputeSettings) -> Hardware:
    """Encoders that cannot use a GPU neither ask for one nor hold one."""
    return choose(compute.device if any(encoder.uses_gpu for encoder in encoders) else "cpu", compute.precision)


def extract_features(
    catalogue: Path,
    video_folder: Path,
    encoders: dict[str, EncoderSettings],
    outputs: dict[str, Path],
    decoding: DecodingSettings | None = None,
    hardware: Hardware | None = None,
    resume: Path | None = None,
    depends_on: Sequence[str] = (),
) -> None:
    """Write a store, the folder `outputs[name]`, for each encoder, with every usable video of the catalogue.

    `resume` is a folder of this job's own, outside the outputs. It keeps finished videos until all are done.
    `depends_on` are digests of the encoders' weights and code. What was kept under others is not used.
    """
    if len({settings.fps for settings in encoders.values()}) != 1 or outputs.keys() != encoders.keys():
        raise ValueError("One extraction takes encoders of one frame rate, and an output for each.")
    require("ffmpeg")
    decoding, hardware = decoding or DecodingSettings(), hardware or choose()
    shard = read_catalogues([catalogue])
    durations = shard.durations()
    files = {e.video: video_folder / e.file for e in shard.entries if e.file and e.video in durations}
    if gone := [file for file in files.values() if not file.is_file()]:
        raise InputError(f"{gone[0]} is in the catalogue {catalogue}, but is gone. Catalogue the videos again.")

    models = [load_encoder(settings).to(hardware.device) for settings in encoders.values()]
    shapes = [_measure_row(model, hardware, decoding.short_side) for model in models]
    widths = [math.prod(shape) for shape in shapes]
    common = {"short_side": decoding.short_side, "precision": hardware.precision}
    recipes = [
        settings.identity(exclude={"label"}) | common | ({"grid": shape} if len(shape) > 1 else {})
        for settings, shape in zip(encoders.values(), shapes, strict=True)
    ]

    # Without `resume` the journal lies beside the outputs, since a shard's features may not fit in /tmp.
    beside = next(iter(outputs.values())).parent
    beside.mkdir(parents=True, exist_ok=True)

    def features(index: int, soundless: list[str]) -> Iterator[Features]:
        """A video that gave this encoder nothing to hear gets rows of zeros, and joins `soundless`."""
        settings = models[index].settings
        for video, file in files.items():
            rows, duration = journal.read(file, index), durations[video]
            if not len(rows):
                soundless.append(video)
                rows = np.zeros((len(plan_rows(duration, settings)), widths[index]), np.float32)
            seconds_per_row = duration / len(rows) if settings.rows_per_video else settings.frames / settings.fps
            yield video, rows, seconds_per_row, duration

    with tempfile.TemporaryDirectory(prefix=".partial-", dir=beside) as scratch:
        journal = Journal(resume or Path(scratch), digest_of([VERSION, recipes, widths, *depends_on]))
        pending = {file: durations[video] for video, file in files.items() if not journal.holds(file)}
        log.info("%d videos to encode, %d kept from an earlier try.", len(pending), len(files) - len(pending))
        _encode_videos(pending, models, decoding, hardware, journal)
        for index, name in enumerate(encoders):
            soundless: list[str] = []
            write_store(outputs[name], recipes[index], widths[index], features(index, soundless))
            if isinstance(models[index], SoundEncoder):
                write_record(outputs[name] / "soundless.json", "soundless", 1, {"videos": soundless})
            if soundless:
                message = "%s: %d of %d videos have no sound track. Their rows are zeros; soundless.json lists them."
                log.warning(message, name, len(soundless), len(files))
        journal.clear()


def _encode_videos(
    videos: dict[Path, float],
    models: list[Encoder],
    decoding: DecodingSettings,
    hardware: Hardware,
    journal: Journal,
) -> None:
    blocks: dict[tuple[Path, int], list[np.ndarray]] = defaultdict(list)
    started, encoding = time.perf_counter(), 0.0
    with (
        closing(read_ahead(videos, models, decoding)) as items,
        tqdm(desc="Features", total=len(videos), unit="video", disable=None) as progress,
    ):
        for item in items:
            if isinstance(item, Batch):
                before = time.perf_counter()
                rows = encode_rows(models[item.encoder], item.clips, hardware)
                encoding += time.perf_counter() - before
                if not np.isfinite(rows).all():
                    label = models[item.encoder].settings.label
                    raise InputError(f"The encoder {label} gave values that are not finite for {item.video}.")
                blocks[item.video, item.encoder].append(rows.reshape(len(rows), -1))
            else:
                parts = (blocks.pop((item, index), [np.empty(0)]) for index in range(len(models)))
                journal.add(item, [np.concatenate(part) for part in parts])
                progress.update()
    log.info("Took %.1f s, of which %.1f s in the encoders.", time.perf_counter() - started, encoding)


def encode_rows(model: Encoder, clips: torch.Tensor, hardware: Hardware) -> np.ndarray:
    """The float32 features of what `model.prepare` returned."""
    axes = ["rows", "time", "height", "width", "channels"] if isinstance(model, GridEncoder) else ["rows", "width"]
    with torch.inference_mode(), hardware.autocast():
        rows = model(clips.to(hardware.device))
    if rows.ndim != len(axes) or len(rows) != len(clips):
        raise InputError(
            f"The encoder {model.settings.label} must return ({', '.join(axes)}), "
            f"and gave {tuple(rows.shape)} for {len(clips)} rows."
        )
    return rows.float().cpu().numpy()


def _measure_row(model: Encoder, hardware: Hardware, side: int) -> tuple[int, ...]:
    """Encode one blank row. An empty shard has a width too, and a faulty encoder fails before any decoding."""
    if isinstance(model, SoundEncoder):
        blank = torch.zeros(1, samples_per_row(model.settings))
    else:
        blank = torch.full((1, model.settings.frames_seen, 3, side, side), 0.5)
    return encode_rows(model, model.prepare(blank), hardware).shape[1:]
