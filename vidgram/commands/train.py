"""Train a grammar, by our best recipe for the language and the amount of text unless told otherwise."""

import argparse
import logging
from pathlib import Path

from vidgram.commands import add_hardware, add_settings, assignments, given
from vidgram.errors import InputError

log = logging.getLogger(__name__)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("sentences", type=Path, metavar="SENTENCES", help="harvested sentences, or one a line")
    parser.add_argument("-o", "--output", required=True, type=Path, metavar="DIR")
    parser.add_argument("--seed", type=int, default=1110, metavar="N", help="default: 1110")
    parser.add_argument(
        "--recipe", choices=["best", "released", "paper"], help="default: best; `released` is the paper's C-PCFG"
    )
    parser.add_argument("--epochs", type=int, metavar="N", help="default: 1, and for `best` more on little text")
    parser.add_argument("--checkpoint-every", type=int, metavar="STEPS", help="default: 1000")
    add_settings(parser, "grammar.nonterminals=20", language="that of the sentences")
    parser.add_argument("--tokenized", action="store_true", help="only split lines at spaces")
    parser.add_argument("--force", action="store_true", help="replace another grammar or unfinished run in DIR")
    add_hardware(parser)


def main(options: argparse.Namespace) -> None:
    from vidgram.settings import overlay
    from vidgram.training.settings import ComputeSettings, TrainingSettings

    settings = overlay(given(options, "recipe", "epochs"), *assignments(options))
    TrainingSettings.check(settings)
    compute = ComputeSettings.check(given(options, "device", "precision", "checkpoint_every"))
    if not 0 <= options.seed < 2**63:
        raise InputError(f"--seed must be from 0 to 2^63 - 1, not {options.seed}.")
    if options.output.exists() and not options.output.is_dir():
        raise InputError(f"{options.output}: File exists, and a grammar needs a folder.")
    from vidgram.training.text import train_on_text

    train_on_text(
        options.sentences,
        options.output,
        settings,
        compute,
        seed=options.seed,
        language=options.language,
        tokenized=options.tokenized,
        replace=options.force,
    )
    log.info("The grammar is in %s", options.output)
