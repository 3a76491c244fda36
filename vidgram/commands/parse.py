"""Write one bracketed tree for each sentence."""

import argparse
import logging
import sys
from collections.abc import Iterator
from itertools import chain, islice, tee
from pathlib import Path
from typing import TYPE_CHECKING

import vidgram
from vidgram.base.collector import loading
from vidgram.base.errors import InputError
from vidgram.commands import add_hardware, file_or_stdin

if TYPE_CHECKING:
    from vidgram.evaluation.trees import Tree
    from vidgram.grammar.parser import Parser, Words

_BATCH_CHARACTERS = 50_000
"""About a thousand sentences, so that those of like length can be parsed together."""

log = logging.getLogger(__name__)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="en for English, a grammar's folder, or right, left or random")
    source = parser.add_mutually_exclusive_group()
    source.add_argument("file", nargs="?", type=Path, metavar="FILE", help="text, a harvest or trees; default: stdin")
    source.add_argument("--trees", type=Path, metavar="FILE", help="parse the spoken words of these trees")
    words = parser.add_mutually_exclusive_group()
    words.add_argument(
        "--normalise", action="store_true", help="with --trees: also remove capitals and marks such as &"
    )
    words.add_argument("--verbatim", action="store_true", help="with --trees: keep traces and punctuation as words")
    parser.add_argument(
        "--convention", choices=["ptc-pcfg", "kim"], help="with --trees: parse the words that it scores"
    )
    parser.add_argument("--decoder", choices=["viterbi", "minimum-risk"], help="default: the grammar's own")
    parser.add_argument(
        "--right-edge-bonus", type=float, default=0.0, metavar="X", help="for minimum-risk; negative for the left edge"
    )
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="of the random baseline; default: 0")
    parser.add_argument("--tokenized", action="store_true", help="only split lines at spaces")
    parser.add_argument("--allow-code", action="store_true", help="import the family that the grammar names")
    add_hardware(parser)


def main(options: argparse.Namespace) -> None:
    from tqdm import tqdm

    from vidgram.evaluation.baselines import BASELINES, baseline_trees
    from vidgram.evaluation.trees import MAX_PARSED_WORDS, Tree

    for name in ("normalise", "verbatim", "convention"):
        if getattr(options, name) and not options.trees:
            raise InputError(f"--{name} goes with --trees.")
    path = file_or_stdin(options.trees or options.file or "-")
    with loading():
        parser = None if options.model in BASELINES else _load(options)
        sentences = _words_of_trees(path, options) if options.trees else _words_of_lines(path, parser, options)
        # The first line loads the tokenizer.
        sentences = chain(list(islice(sentences, 1)), sentences)
    if parser:
        parsed = _parse(parser, sentences, options, live=not (path.is_file() or path.is_dir()))
    else:
        sentences, again = tee(sentences)
        short = (words if len(words) <= MAX_PARSED_WORDS else () for words in again)
        parsed = zip(sentences, baseline_trees(options.model, short, options.seed), strict=True)
    # On a terminal, the trees themselves show the progress.
    with tqdm(parsed, unit=" sentences", delay=2, disable=sys.stdout.isatty() or None) as counted:
        for number, (words, tree) in enumerate(counted, 1):
            place = f"{'Tree' if options.trees else 'Line'} {number}"
            if not words:
                log.warning("%s has no words, and gets an empty tree.", place)
            elif not tree.words:
                log.warning("%s has over %d words, and gets a flat tree.", place, MAX_PARSED_WORDS)
            print((tree if tree.words else Tree(words, ())).brackets(), flush=True)


def _load(options: argparse.Namespace) -> "Parser":
    from vidgram.evaluation.baselines import BASELINES
    from vidgram.grammar.saved import PACKAGED, locate

    if not locate(options.model).is_dir():
        names = ", ".join([*PACKAGED, *BASELINES])
        raise InputError(f"{options.model} is neither a grammar's folder nor one of {names}.")
    return vidgram.load(
        options.model, device=options.device, precision=options.precision, allow_code=options.allow_code
    )


def _words_of_trees(path: Path, options: argparse.Namespace) -> Iterator["Words"]:
    from vidgram.evaluation.scoring import scored_words
    from vidgram.harvest.inputs import given_trees

    trees = given_trees(path)
    if not options.verbatim:
        trees = scored_words(trees, options.convention, normalised=options.normalise)
    return (tree.words for tree in trees)


def _words_of_lines(path: Path, parser: "Parser | None", options: argparse.Namespace) -> Iterator["Words"]:
    from vidgram.harvest.inputs import read_text
    from vidgram.text.languages import usual_code

    language = parser.language if parser else "en"
    seen = {usual_code(language)}
    for number, sentence in enumerate(read_text(path, language, tokenized=options.tokenized), 1):
        if parser and sentence.language and usual_code(sentence.language) not in seen:
            seen.add(usual_code(sentence.language))
            log.warning(
                "Line %d is in the language '%s', but the grammar is for '%s', and may know few of its words.",
                *(number, sentence.language, language),
            )
        yield sentence.words


def _parse(
    parser: "Parser", sentences: Iterator["Words"], options: argparse.Namespace, *, live: bool
) -> Iterator[tuple["Words", "Tree"]]:
    """A sentence that is too long gets an empty tree."""
    from vidgram.commands._streaming import batches
    from vidgram.evaluation.trees import MAX_PARSED_WORDS

    parser.shows_progress = False
    # The first sentence goes alone, so that its tree waits for no other, nor for the compiled loops.
    first = list(islice(sentences, 1))
    others = batches(sentences, lambda words: 10 + sum(map(len, words)), _BATCH_CHARACTERS, live=live)
    for batch in chain([first], others):
        short = (words if len(words) <= MAX_PARSED_WORDS else () for words in batch)
        trees = parser.parse(short, options.decoder, right_edge_bonus=options.right_edge_bonus)
        yield from zip(batch, trees, strict=True)
    if parser.unknown_words:
        parser.unknown_words.report_total()
