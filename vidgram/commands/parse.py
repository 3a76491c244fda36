"""Write one bracketed tree for each sentence."""

import argparse
import logging
from pathlib import Path

import vidgram
from vidgram.commands import add_hardware
from vidgram.errors import InputError

log = logging.getLogger(__name__)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a trained grammar's folder, or right, left or random")
    source = parser.add_mutually_exclusive_group()
    source.add_argument("file", nargs="?", type=Path, metavar="FILE", help="one sentence a line; default: stdin")
    source.add_argument("--trees", type=Path, metavar="FILE", help="parse the words of these trees as they stand")
    parser.add_argument("--normalise", action="store_true", help="first remove their traces, punctuation and capitals")
    parser.add_argument("--decoder", choices=["viterbi", "minimum-risk"], help="default: the grammar's own")
    parser.add_argument(
        "--right-edge-bonus", type=float, default=0.0, metavar="X", help="for minimum-risk; negative for the left edge"
    )
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="of the random baseline; default: 0")
    parser.add_argument("--tokenized", action="store_true", help="only split lines at spaces")
    add_hardware(parser)


def main(options: argparse.Namespace) -> None:
    from vidgram.baselines import BASELINES, baseline_trees
    from vidgram.corpus.text import read_text
    from vidgram.treebank import normalise
    from vidgram.trees import MAX_PARSED_WORDS, Tree, read_trees

    if options.normalise and not options.trees:
        raise InputError("--normalise goes with --trees.")
    parser = None
    if options.model not in BASELINES:
        if not Path(options.model).is_dir():
            raise InputError(f"{options.model} is neither a grammar's folder nor one of {', '.join(BASELINES)}.")
        parser = vidgram.load(options.model, device=options.device, precision=options.precision)
    if options.trees:
        sentences = [(normalise(tree) if options.normalise else tree).words for tree in read_trees(options.trees)]
    else:
        path = Path("/dev/stdin") if options.file in (None, Path("-")) else options.file
        lines = read_text(path, parser.language if parser else "en", tokenized=options.tokenized)
        sentences = [sentence.words for sentence in lines]
    for number, words in enumerate(sentences, 1):
        if not words:
            log.warning("Line %d has no words, and gets an empty tree.", number)
        elif len(words) > MAX_PARSED_WORDS:
            log.warning("Line %d has over %d words, and gets a flat tree.", number, MAX_PARSED_WORDS)
    short = [words if len(words) <= MAX_PARSED_WORDS else () for words in sentences]
    if parser:
        trees = parser.parse(short, options.decoder, right_edge_bonus=options.right_edge_bonus)
    else:
        trees = list(baseline_trees(options.model, short, options.seed))
    for words, tree in zip(sentences, trees, strict=True):
        print((tree if tree.words else Tree(words, ())).brackets())
