"""Compare trees with reference trees."""

import argparse
import json
from pathlib import Path


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("reference", type=Path, metavar="REFERENCE")
    parser.add_argument("predicted", type=Path, metavar="PREDICTED")
    parser.add_argument("--convention", choices=["ptc-pcfg", "kim"], default="ptc-pcfg", help="default: ptc-pcfg")
    parser.add_argument("--normalise", action="store_true", help="ignore traces, punctuation and capitals in both")
    parser.add_argument("--json", action="store_true", help="print every score and count as JSON")


def main(options: argparse.Namespace) -> None:
    from vidgram.scoring import score
    from vidgram.treebank import normalise
    from vidgram.trees import read_trees

    reference, predicted = read_trees(options.reference), read_trees(options.predicted)
    if options.normalise:
        reference, predicted = map(normalise, reference), map(normalise, predicted)
    scores = score(reference, predicted, options.convention)
    if options.json:
        print(json.dumps(scores.as_dict(), indent=1))
        return
    print(f"C-F1 {scores.c_f1:.2f}\nS-F1 {scores.s_f1:.2f}")
    for label, recall in scores.recall.items():
        if recall is not None:
            print(f"{label} recall {recall:.2f}")
    print(f"{scores.scored:,} sentences scored and {scores.skipped:,} skipped, by the {scores.convention} convention")
