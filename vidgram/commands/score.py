"""Compare trees with reference trees."""

import argparse
import json
import logging

from vidgram.commands import file_or_stdin

log = logging.getLogger(__name__)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("reference", type=file_or_stdin, metavar="REFERENCE")
    parser.add_argument("predicted", type=file_or_stdin, metavar="PREDICTED")
    parser.add_argument("--convention", choices=["ptc-pcfg", "kim"], default="ptc-pcfg", help="default: ptc-pcfg")
    words = parser.add_mutually_exclusive_group()
    words.add_argument("--normalise", action="store_true", help="leave out marks such as & from cleaned references too")
    words.add_argument("--verbatim", action="store_true", help="count a treebank's traces and punctuation as words")
    parser.add_argument("--by-length", action="store_true", help="print F1 for each band of sentence lengths too")
    parser.add_argument("--lengths", type=_lengths, metavar="10,40", help="the same, with these bands' most words")
    parser.add_argument("--json", action="store_true", help="print every score and count as JSON")


def _lengths(text: str) -> list[int]:
    numbers = text.replace(",", " ").split()
    if not numbers or not all(number.isdecimal() and int(number) > 1 for number in numbers):
        raise argparse.ArgumentTypeError(f"give numbers of words from 2 up, such as 10,40; not {text!r}")
    return sorted(set(map(int, numbers)))


def main(options: argparse.Namespace) -> None:
    from vidgram.evaluation.scoring import LENGTHS, score
    from vidgram.harvest.inputs import given_trees

    raw = options.normalise if options.normalise or options.verbatim else None
    references, predictions = given_trees(options.reference), given_trees(options.predicted)
    scores = score(references, predictions, options.convention, raw=raw, lengths=options.lengths or LENGTHS)
    if scores.failed:
        log.warning("The parser failed on %d of the %d scored sentences. Each has F1 0.", scores.failed, scores.scored)
    if options.json:
        print(json.dumps(scores.as_dict(), indent=1))
        return
    print(f"C-F1 {scores.c_f1:.2f}\nS-F1 {scores.s_f1:.2f}")
    for label, recall in scores.recall.items():
        if recall is not None:
            print(f"{label} recall {recall:.2f}")
    for name, band in scores.by_length.items() if options.by_length or options.lengths else ():
        print(f"{name} words: C-F1 {band.c_f1:.2f}, S-F1 {band.s_f1:.2f}, {band.scored:,} scored")
    if scores.ignored_words:
        print(f"{scores.ignored_words:,} traces and marks of the references left out")
    print(f"{scores.scored:,} sentences scored and {scores.skipped:,} skipped, by the {scores.convention} convention")
