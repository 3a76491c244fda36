"""Splitting a treebank into test trees, development trees, and text to train on."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from vidgram.base.errors import InputError
from vidgram.evaluation.treebank import mirror_image
from vidgram.evaluation.trees import Tree, read_trees, write_trees
from vidgram.harvest.tokenized import harvest_tokenized
from vidgram.harvest.treebank.reading import spoken_trees
from vidgram.harvest.treebank.settings import Part, SplitSettings
from vidgram.subtitles.report import HarvestReport
from vidgram.subtitles.settings import HarvestSettings
from vidgram.text.selection import Selection, stable_hash
from vidgram.text.vocabulary import word_class

TEXT, REPORT = "train.txt", "report.json"


def split_treebank(
    paths: Sequence[Path], folder: Path, settings: SplitSettings, words_only: Iterable[Path] = ()
) -> HarvestReport:
    """Write `test.trees`, `dev.trees`, the words of all other sentences, and a report of what was left out.

    Sentences are taken in the order of a hash of their words, so neither the order of the files nor their names count.
    The trees of `words_only` are never held out.
    """
    report = HarvestReport()
    sentences: list[tuple[int, str]] = []
    candidates: dict[int, Tree] = {}
    for path, is_scored in [*((path, True) for path in paths), *((path, False) for path in words_only)]:
        for tree in spoken_trees(path, settings, report):
            sentences.append((key := _key(tree), " ".join(tree.words)))
            if is_scored and settings.min_words <= len(tree.words) <= settings.max_words:
                # A repeated sentence may have different trees.
                candidates[key] = min(candidates[key], tree, key=Tree.brackets) if key in candidates else tree
    wanted = settings.test + settings.dev
    held_out = sorted(candidates)[:wanted]
    taken = set(held_out)
    text = [words for key, words in sorted(sentences) if key not in taken]
    if len(held_out) < wanted or not text:
        raise InputError(
            f"{', '.join(map(str, paths))}: {len(candidates):,} different sentences have {settings.min_words} to "
            f"{settings.max_words} words, which is too few for {settings.test:,} test trees, {settings.dev:,} "
            "development trees and text to train on. Lower the treebank's `test` and `dev`."
        )
    write_trees(map(candidates.__getitem__, held_out[: settings.test]), folder / "test.trees")
    write_trees(map(candidates.__getitem__, held_out[settings.test :]), folder / "dev.trees")
    (folder / TEXT).write_text("".join(f"{words}\n" for words in text), encoding="utf-8")
    report.drop("sentences", "test_tree", count=settings.test)
    report.drop("sentences", "development_tree", count=settings.dev)
    if repeats := len(sentences) - len(text) - wanted:
        report.drop("sentences", "same_as_a_held_out_tree", count=repeats)
    report.write(folder / REPORT)
    return report


def _key(tree: Tree) -> int:
    """Sentences that a grammar cannot tell apart count as one."""
    return stable_hash(" ".join(map(word_class, tree.words)), "split")


def harvest_split(
    folder: Path, output: Path, settings: HarvestSettings, selection: Selection, mirrored: bool = False
) -> HarvestReport:
    """The sentences of a split's text. The report begins with the treebank's files."""
    report = harvest_tokenized([folder / TEXT], output, settings, selection, mirrored=mirrored)
    if report.kept.pop("files", 0):
        split = HarvestReport.read(folder / REPORT)
        split.settings = report.settings
        return HarvestReport.merge([split, report])
    return report


def held_out_trees(folder: Path, part: Part, mirrored: bool = False) -> Iterator[Tree]:
    trees = read_trees(folder / f"{part}.trees", labelled=True)
    return map(mirror_image, trees) if mirrored else trees
