"""Fit the weights of the cues on nine treebanks of Universal Dependencies, and on each eight of them."""

import argparse
import logging
from pathlib import Path

from tools.cue_weights.fitting import fit_weights
from tools.sources import retrieved
from vidgram.base.errors import InputError
from vidgram.teachers.cue_weights import FITTED_ON


def main() -> None:
    parser = argparse.ArgumentParser("python -m tools.cue_weights", description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA", help="the folder of the sources")
    parser.add_argument("output", type=Path, metavar="OUTPUT.tsv", help="the file for the weights")
    options = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    sources = {code: f"ud-{language.lower()}" for code, language in FITTED_ON.items()}
    try:
        archives = retrieved(options.data, sources.values())
        fit_weights({code: archives[source] for code, source in sources.items()}, options.output)
    except InputError as error:
        parser.exit(1, f"error: {error}\n")


if __name__ == "__main__":
    main()
