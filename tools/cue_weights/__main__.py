"""Fit the weights of the cues on nine treebanks of Universal Dependencies."""

import argparse
import logging
from pathlib import Path

from tools.cue_weights.fitting import fit_weights
from tools.sources import retrieved
from vidgram.base.errors import InputError
from vidgram.sources.registry import load_sources


def main() -> None:
    parser = argparse.ArgumentParser("python -m tools.cue_weights", description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA", help="the folder of the sources")
    parser.add_argument("output", type=Path, metavar="OUTPUT.tsv", help="the file for the weights")
    options = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    treebanks = [name for name in load_sources() if name.startswith("ud-")]
    try:
        fit_weights(list(retrieved(options.data, treebanks).values()), options.output)
    except InputError as error:
        parser.exit(1, f"error: {error}\n")


if __name__ == "__main__":
    main()
