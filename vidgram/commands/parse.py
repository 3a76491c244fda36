"""Write each sentence's tree, or a table of its words or phrases."""

import argparse
import csv
import io
import json
import logging
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice, takewhile, tee
from pathlib import Path
from typing import TYPE_CHECKING

import vidgram
from vidgram.base.collector import loading
from vidgram.base.errors import InputError
from vidgram.commands import add_hardware, add_settings, add_speakers, assignments, file_or_stdin, optional

if TYPE_CHECKING:
    from vidgram.evaluation.trees import Tree
    from vidgram.grammar.parser import Parser
    from vidgram.harvest.stream import Numbered

_BATCH_CHARACTERS = 250_000
"""Some thousands of sentences, so that those of like length can be parsed together."""
_FORMULA = re.compile(r'(^|\t)("?)(?==[^\t\n]|[-+@][^\t\n]*[(|])', re.MULTILINE)
"""The start of a cell that a spreadsheet would run. A video's id such as -x3Fq stays as it is, for joins."""

Writer = Callable[[Sequence["Numbered"]], str]
"""From a batch of sentences to its lines of output."""

log = logging.getLogger(__name__)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "model", metavar="MODEL", help="en, a grammar's folder or Hugging Face name, or right, left or random"
    )
    files = parser.add_argument(
        "files",
        nargs="+",
        type=file_or_stdin,
        metavar="PATH",
        help="any more grammars, to parse as one ensemble; then text, subtitles or a harvest; default: stdin",
    )
    optional(files)
    parser.add_argument("--format", choices=["brackets", "words", "jsonl"], default="brackets", help="words is TSV")
    parser.add_argument("--names", action="store_true", help="say NP and DT in place of N47 and T127")
    parser.add_argument("--names-file", type=Path, metavar="FILE", help="the same, with the names of this file")
    add_speakers(parser)
    parser.add_argument("--trees", type=file_or_stdin, metavar="FILE", help="parse the spoken words of these trees")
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
    add_settings(parser, "unpunctuated=cues, for the harvest of subtitles")
    add_hardware(parser)


def main(options: argparse.Namespace) -> None:
    with loading():
        from tqdm import tqdm

        from vidgram.evaluation.baselines import BASELINES
        from vidgram.grammar.tables import warn_of_unparsed
        from vidgram.harvest.stream import is_harvested

        grammars = [] if options.model in BASELINES else _grammars(options.model, options.files or [])

    files = (options.files or [])[len(grammars[1:]) :]
    if options.trees and files:
        raise InputError("Give either files or --trees.")
    paths = files or [options.trees or file_or_stdin("-")]
    is_speech = not options.trees and any(map(is_harvested, paths))
    _check(options, is_speech)
    unit = "Tree" if options.trees else "Line"
    if is_speech or len(paths) > 1:
        unit = "Sentence"
    with loading():
        parser = _load(grammars, options) if grammars else None
        sentences = _read(paths, parser, options, unit)
        # The first line loads the tokenizer.
        sentences = chain(list(islice(sentences, 1)), sentences)
    if parser:
        written = _parse(parser, sentences, options, live=not all(path.is_file() or path.is_dir() for path in paths))
    else:
        written = _baseline(sentences, options)
    # On a terminal, the output itself shows the progress.
    with tqdm(unit=" sentences", delay=2, disable=sys.stdout.isatty() or None) as bar:
        for batch, text in written:
            warn_of_unparsed(batch, unit)
            print(text, end="", flush=True)
            bar.update(len(batch))


def _check(options: argparse.Namespace, is_speech: bool) -> None:
    from vidgram.evaluation.baselines import BASELINES

    for name in ("normalise", "verbatim", "convention"):
        if getattr(options, name) and not options.trees:
            raise InputError(f"--{name} goes with --trees.")
    if options.set and not is_speech:
        raise InputError("--set goes with subtitles or transcripts.")
    if options.model in BASELINES and (options.format != "brackets" or options.names or options.names_file):
        raise InputError(f"The baseline {options.model} has only brackets. Tables and names need a grammar.")


def _grammars(model: str, paths: Sequence[Path]) -> list[str]:
    """MODEL, and the paths directly after it that name grammars too."""
    from vidgram.base.run_files import CHECKPOINT, GRAMMAR, WEIGHTS
    from vidgram.grammar.saved import PACKAGED, is_hub_name

    def is_grammar(path: Path) -> bool:
        if path.exists():
            # An unfinished run counts, so that it is refused as a grammar and not searched for text.
            return any((path / name).is_file() for name in (GRAMMAR, WEIGHTS, CHECKPOINT))
        # After a grammar on the disk, or with an ending such as .txt, a missing `folder/file` is a typing error.
        is_on_hub = is_hub_name(model) and is_hub_name(path.as_posix()) and not path.suffix[1:].isalpha()
        return str(path) in PACKAGED or is_on_hub

    return [model, *(path.as_posix() for path in takewhile(is_grammar, paths))]


def _load(grammars: Sequence[str], options: argparse.Namespace) -> "Parser":
    from vidgram.evaluation.baselines import BASELINES
    from vidgram.grammar.saved import PACKAGED, find
    from vidgram.neural.hardware import tune_process

    tune_process()
    folders = list(map(find, grammars))
    if not folders[0].is_dir():
        names = ", ".join([*PACKAGED, *BASELINES])
        raise InputError(f"{options.model} is neither a grammar's folder nor one of {names}.")
    return vidgram.load(
        folders,
        names=options.names_file or options.names,
        device=options.device,
        precision=options.precision,
        allow_code=options.allow_code,
    )


def _read(paths: list[Path], parser: "Parser | None", options: argparse.Namespace, unit: str) -> Iterator["Numbered"]:
    from vidgram.base.settings import overlay
    from vidgram.harvest.stream import of_speakers, read_source

    language = parser.language if parser else "en"
    harvest = overlay({}, *assignments(options))
    source = _words_of_trees(options) if options.trees else paths
    sentences = read_source(source, language, tokenized=options.tokenized, harvest=harvest)
    if options.speakers or options.without_speakers:
        sentences = of_speakers(sentences, options.speakers or (), options.without_speakers or ())
    return _warning_of_languages(sentences, language, unit) if parser else sentences


def _words_of_trees(options: argparse.Namespace) -> Iterator[tuple[str, ...]]:
    from vidgram.evaluation.scoring import scored_words
    from vidgram.harvest.inputs import given_trees

    trees = given_trees(options.trees)
    if not options.verbatim:
        trees = scored_words(trees, options.convention, normalised=options.normalise)
    return (tree.words for tree in trees)


def _warning_of_languages(sentences: Iterable["Numbered"], language: str, unit: str) -> Iterator["Numbered"]:
    from vidgram.text.languages import usual_code

    seen = {usual_code(language)}
    for number, sentence in sentences:
        if sentence.language and usual_code(sentence.language) not in seen:
            seen.add(usual_code(sentence.language))
            log.warning(
                "%s %d is in the language '%s', but the grammar is for '%s', and may know few of its words.",
                *(unit, number, sentence.language, language),
            )
        yield number, sentence


def _baseline(sentences: Iterator["Numbered"], options: argparse.Namespace) -> Iterator[tuple[list["Numbered"], str]]:
    from vidgram.evaluation.baselines import baseline_trees
    from vidgram.grammar.tables import parsable

    sentences, again = tee(sentences)
    for numbered, tree in zip(sentences, baseline_trees(options.model, parsable(again), options.seed), strict=True):
        yield [numbered], _brackets([numbered], [tree])


def _parse(
    parser: "Parser", sentences: Iterator["Numbered"], options: argparse.Namespace, *, live: bool
) -> Iterator[tuple[list["Numbered"], str]]:
    """Each batch of sentences, with its lines of output."""
    from vidgram.commands._streaming import batches
    from vidgram.grammar.tables import WORD_COLUMNS

    parser.shows_progress = False
    write = _writer(parser, options)
    header = _tsv([WORD_COLUMNS]) if options.format == "words" else ""
    # The first sentence goes alone, so that its tree waits for no other, nor for the compiled loops.
    first = list(islice(sentences, 1))
    yield first, header + write(first)
    for batch in batches(sentences, lambda item: 10 + sum(map(len, item[1].words)), _BATCH_CHARACTERS, live=live):
        yield batch, write(batch)
    if parser.unknown_words:
        parser.unknown_words.report_total()


def _writer(parser: "Parser", options: argparse.Namespace) -> Writer:
    from vidgram.grammar.tables import WordRows, parsable, phrase_records

    decoding = {"decoder": options.decoder, "right_edge_bonus": options.right_edge_bonus}
    if options.format == "words":
        rows = WordRows(parser, **decoding)
        return lambda batch: _tsv(rows(batch))
    if options.format == "jsonl":
        return lambda batch: _jsonl(phrase_records(parser, batch, **decoding))
    return lambda batch: _brackets(batch, parser.parse(parsable(batch), **decoding))


def _brackets(batch: Sequence["Numbered"], trees: Sequence["Tree"]) -> str:
    """A sentence that was too long to parse gets a flat tree."""
    from vidgram.evaluation.trees import Tree

    whole = (tree if tree.words else Tree(sentence.words, ()) for (_, sentence), tree in zip(batch, trees, strict=True))
    return "".join(tree.brackets() + "\n" for tree in whole)


def _tsv(rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, "excel-tab", lineterminator="\n").writerows(rows)
    return _FORMULA.sub(r"\1\2'", text.getvalue())


def _jsonl(records: Iterable[object]) -> str:
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
