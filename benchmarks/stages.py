"""The stages before training: harvesting and feature extraction."""

import logging
import time
from argparse import Namespace
from logging.handlers import BufferingHandler
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import torch

from benchmarks.timing import print_table, side_by_side
from vidgram.example.generate import generate_example
from vidgram.example.settings import ExampleSettings
from vidgram.harvest.run import harvest
from vidgram.neural.hardware import choose
from vidgram.punctuators.classifier import Punctuator
from vidgram.subtitles.settings import HarvestSettings
from vidgram.video.catalogue import catalogue_videos
from vidgram.video.encoders import load_encoder
from vidgram.video.extract import extract_features
from vidgram.video.settings import EncoderSettings

XCLIP = EncoderSettings(kind="xclip", weights="microsoft/xclip-base-patch32", fps=3, frames=8, rows_per_video=1)


class EveryTwelfthWord:
    """Stands in for the punctuator, whose own time is not in question."""

    def __init__(self) -> None:
        self.identity = {"name": "every twelfth word", "version": "1", "kind": "stand-in"}

    def sentence_ends(self, texts: list[list[str]]) -> list[list[bool]]:
        return [[index % 12 == 11 for index in range(len(words))] for words in texts]


def stages(options: Namespace) -> None:
    """Words harvested a second, and feature extraction beside its encoder alone. Downloads X-CLIP."""
    with TemporaryDirectory() as name:
        scratch = Path(name)
        if not (options.subtitles and options.videos):
            generate_example(scratch / "example", ExampleSettings(videos=16))
        subtitles, videos = (
            options.subtitles or scratch / "example/subtitles",
            options.videos or scratch / "example/videos",
        )
        rows = [
            ["harvesting", "given" if options.subtitles else "synthetic", _harvest(subtitles, scratch)],
        ]
        cores = torch.get_num_threads()
        for threads in sorted({max(1, cores - 1), cores}):
            torch.set_num_threads(threads)
            stage = f"X-CLIP features, the encoder on {threads} of {cores} cores"
            result = _extract(videos, scratch / f"threads-{threads}", options.device)
            rows.append([stage, "given" if options.videos else "synthetic", result])
    print_table(["stage", "input", "result"], rows)


def _harvest(subtitles: Path, scratch: Path) -> str:
    with patch.object(Punctuator, "load", return_value=EveryTwelfthWord()):
        began = time.process_time()
        words = harvest([subtitles], scratch / "sentences.jsonl", HarvestSettings(), punctuator="").kept["words"]
    return f"{words:,} words kept, {words / (time.process_time() - began):,.0f} a second of one core"


def _extract(videos: Path, scratch: Path, device: str) -> str:
    hardware, catalogue = choose(device), scratch / "catalogue.json"
    count = len(catalogue_videos(sorted(path.stem for path in videos.iterdir())[:32], videos, catalogue).durations())
    log, records = logging.getLogger(extract_features.__module__), BufferingHandler(100)
    log.setLevel(logging.INFO)
    log.addHandler(records)
    extract_features(catalogue, videos, {"xclip": XCLIP}, {"xclip": scratch / "features"}, hardware=hardware)
    # The last message has the loop's time, which leaves out loading the model.
    whole = float(records.buffer[-1].getMessage().split()[1]) / count

    encoder = load_encoder(XCLIP).to(hardware.device)
    clips = encoder.prepare(torch.rand(1, 8, 3, 224, 224)).to(hardware.device)
    with torch.inference_mode(), hardware.autocast():
        alone = side_by_side({"": lambda _: encoder(clips)}, 16)[""].mean()
    return f"{whole:.3f} s a clip, {whole / alone:.2f} x the encoder alone"
