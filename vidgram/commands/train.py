"""Train C-PCFG, at the paper's size unless told otherwise."""

import argparse
import logging
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from vidgram.commands import add_hardware, add_settings, assignments, given
from vidgram.errors import InputError

log = logging.getLogger(__name__)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("sentences", type=Path, metavar="SENTENCES", help="harvested sentences, or one a line")
    parser.add_argument("-o", "--output", required=True, type=Path, metavar="DIR")
    parser.add_argument("--seed", type=int, default=1110, metavar="N", help="default: 1110")
    parser.add_argument("--recipe", choices=["released", "paper", "best"], help="default: released")
    parser.add_argument("--epochs", type=int, metavar="N", help="default: 1")
    parser.add_argument("--checkpoint-every", type=int, metavar="STEPS", help="default: 1000")
    add_settings(parser, "grammar.nonterminals=20")
    parser.add_argument("--tokenized", action="store_true", help="only split lines at spaces")
    add_hardware(parser)


def main(options: argparse.Namespace) -> None:
    from vidgram.corpus.dataset import Dataset, build_dataset
    from vidgram.corpus.text import read_text
    from vidgram.settings import overlay
    from vidgram.training.settings import ComputeSettings, TrainingSettings

    settings = TrainingSettings.check(overlay(given(options, "recipe", "epochs"), *assignments(options)))
    compute = ComputeSettings.check(given(options, "device", "precision", "checkpoint_every"))
    if not 0 <= options.seed < 2**63:
        raise InputError(f"--seed must be from 0 to 2^63 - 1, not {options.seed}.")
    with TemporaryDirectory() as scratch:
        folder = Path(scratch, "dataset")
        build_dataset(read_text(options.sentences, options.language, tokenized=options.tokenized), folder)
        from vidgram.training.run import train
        from vidgram.training.teachers import train_teacher

        dataset, language = Dataset(folder), options.language
        teachers = [options.output / f".teacher-{number}" for number in range(settings.focus.teachers)]
        for number, teacher in enumerate(teachers):
            log.info("Teacher %d of %d", number + 1, len(teachers))
            train_teacher(dataset, teacher, settings, compute, number=number, language=language)
        train(dataset, options.output, settings, compute, seed=options.seed, language=language, teachers=teachers)
    for teacher in teachers:
        shutil.rmtree(teacher)
    log.info("Saved the grammar in %s", options.output)
