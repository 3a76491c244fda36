"""Train a grammar, by our best recipe for the language and the amount of text unless told otherwise."""

import argparse
import logging
from pathlib import Path

from vidgram.commands import add_hardware, add_settings, assignments, file_or_stdin, given

log = logging.getLogger(__name__)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "sentences", type=file_or_stdin, metavar="SENTENCES", help="a harvest, one sentence a line, or trees"
    )
    parser.add_argument("-o", "--output", required=True, type=Path, metavar="DIR")
    parser.add_argument("--seed", type=int, default=1110, metavar="N", help="default: 1110")
    parser.add_argument(
        "--recipe",
        choices=["auto", "pretrained", "released", "paper", "simple"],
        help="default: auto; pretrained adds a text encoder; released is the paper's",
    )
    parser.add_argument("--epochs", type=int, metavar="N", help="default: 1, and for `auto` more on little text")
    parser.add_argument("--start-from", metavar="DIR", help="a saved grammar, or an unfinished run, to go on training")
    parser.add_argument("--development", metavar="TREES", help="report likelihood and F1 on these during training")
    parser.add_argument("--checkpoint-every", type=int, metavar="STEPS", help="default: 1000")
    parser.add_argument("--language", metavar="CODE", help="default: that of the sentences")
    add_settings(parser, "grammar.nonterminals=20")
    parser.add_argument("--tokenized", action="store_true", help="only split lines at spaces")
    parser.add_argument("--force", action="store_true", help="replace another grammar or unfinished run in DIR")
    add_hardware(parser)


def main(options: argparse.Namespace) -> None:
    from vidgram.base.settings import overlay
    from vidgram.neural.compute import ComputeSettings
    from vidgram.recipes.settings import TrainingSettings

    watched = {"development": {"trees": options.development}} if options.development else {}
    settings = overlay(given(options, "recipe", "epochs", "start_from"), watched, *assignments(options))
    TrainingSettings.check(settings)
    compute = ComputeSettings.check(given(options, "device", "precision", "checkpoint_every"))
    from vidgram.grammar.cautions import warn_of_little_text
    from vidgram.recipes.text import train_on_text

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
    warn_of_little_text(options.output)
