"""Rebuild the English punctuator's weights from public speech and prose."""

import argparse
import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tools.english_punctuator.corpora import gather
from tools.english_punctuator.finish_english import finish_english
from tools.english_punctuator.settings import SOURCES, ReaderTraining
from tools.english_punctuator.train_reader import train_reader
from tools.sources import retrieved
from vidgram.base.errors import InputError

log = logging.getLogger(__name__)


def rebuild(sources: Mapping[str, Path], folder: Path, training: ReaderTraining) -> dict[str, Any]:
    """Write `english-weights/` into `folder`, and return its scores. The two steps before are kept there and reused."""
    examples, reader, weights = folder / "examples.jsonl", folder / "reader", folder / "english-weights"
    if weights.exists():
        raise InputError(f"{weights} exists already. Name a new folder.")
    if not examples.exists():
        log.info("Labelling the text")
        gather(sources, examples)
    if not reader.exists():
        log.info("Fine-tuning the reader")
        train_reader(examples, reader, training)
    log.info("Training the listener, and scoring")
    return finish_english(examples, reader, weights)


def main() -> None:
    parser = argparse.ArgumentParser("python -m tools.english_punctuator", description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA", help="the folder of the sources")
    parser.add_argument("output", type=Path, metavar="OUTPUT", help="a new folder, or that of a stopped build")
    options = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    try:
        rebuild(retrieved(options.data, SOURCES), options.output, ReaderTraining())
    except InputError as error:
        parser.exit(1, f"error: {error}\n")


if __name__ == "__main__":
    main()
