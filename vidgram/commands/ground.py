"""Draw where in a video's frames a phrase happens."""

import argparse
import logging
from pathlib import Path

import vidgram
from vidgram.base.errors import InputError
from vidgram.commands import add_hardware, add_settings, assignments

_PNG = b"\x89PNG\r\n\x1a\n"

log = logging.getLogger(__name__)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL", help="a trained CoMMA model's folder")
    parser.add_argument("video", type=Path, metavar="VIDEO")
    parser.add_argument("phrase", metavar="PHRASE")
    parser.add_argument(
        "-o", "--output", type=Path, default=Path("heat.png"), metavar="FILE.png", help="default: heat.png"
    )
    parser.add_argument("--grammar", metavar="DIR", help="parse the phrase, and add a row for each constituent")
    parser.add_argument("--start", type=float, metavar="SECONDS")
    parser.add_argument("--end", type=float, metavar="SECONDS")
    parser.add_argument("--frames", type=int, default=4, choices=range(1, 25), metavar="N", help="default: 4")
    parser.add_argument("--rollout", choices=["unscaled", "scaled"], default="unscaled", help="default: unscaled")
    add_settings(parser, "encoder.weights=PATH, if they have moved")
    add_hardware(parser)


def main(options: argparse.Namespace) -> None:
    _require_replaceable(options.output, options.video)
    from vidgram.base.settings import overlay
    from vidgram.grounding.grounder import Grounder
    from vidgram.grounding.model import load_model, require_named_code
    from vidgram.grounding.pictures import draw, ground
    from vidgram.neural.hardware import choose
    from vidgram.text.sentences import Sentence
    from vidgram.text.tokens import tokenize

    changes = overlay(*assignments(options))
    model = load_model(options.model, choose(options.device, options.precision), changes)
    require_named_code(model.blueprint, changes)
    words = tuple(tokenize(options.phrase, model.blueprint.language))
    if not model.text.known(words):
        raise InputError(f"The model knows no word of {options.phrase!r}.")
    parser = (
        vidgram.load(options.grammar, device=options.device, precision=options.precision) if options.grammar else None
    )
    narration = Sentence("", options.video.stem, options.start, options.end, words)
    rows = ground(Grounder(model, options.rollout), options.video, narration, parser, options.frames)
    draw(rows, f"{options.video.name}, by the model {options.model}.", options.output)
    log.info("Wrote %s", options.output)


def _require_replaceable(output: Path, video: Path) -> None:
    """The picture may replace an earlier picture, and nothing else."""
    if output.suffix.lower() != ".png":
        raise InputError(f"The output is a PNG picture, so its name must end in .png, unlike {output}.")
    if not output.exists():
        return
    if video.exists() and output.samefile(video):
        raise InputError(f"The output {output} is the input. Give the picture another name with -o.")
    if output.is_file():
        with output.open("rb") as file:
            if file.read(len(_PNG)) in (_PNG, b""):
                return
    raise InputError(f"{output} exists and is no PNG picture. Give the picture another name with -o.")
