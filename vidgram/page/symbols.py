"""What a grammar's symbols stand for, counted over its trees."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from vidgram.files import write_record
from vidgram.page.samples import sample_indices
from vidgram.report.trees import lay_out, phrase_labels, phrases
from vidgram.trees import BLANK, Tree, read_trees

KIND, VERSION = "page-grammar", 1
NO_PHRASE, UNLABELLED = "no phrase", "a phrase"
"""Outcomes beside the reference's labels. A label never has a space."""

_PHRASES, _RULES, _WORDS = 5, 3, 7
_DRAWN_WORDS = range(3, 41)

Item = TypeVar("Item", str, tuple[str, str])


def describe_grammar(
    trees: Sequence[Tree], benchmarks: Mapping[str, tuple[Path, Path]], drawn: int, output: Path
) -> None:
    """Record a grammar's symbols, and `drawn` of its trees for the corpus and for each benchmark.

    Args:
        trees: its parses of a shuffled sample of its corpus.
        benchmarks: by name, the files of the reference trees and of its own.
    """
    overlap: dict[str, Counter[str]] = defaultdict(Counter)
    shown = {}
    for name, (reference_file, prediction_file) in benchmarks.items():
        references, predictions = _read_references(reference_file), list(read_trees(prediction_file, labelled=True))
        for symbol, labels in count_overlap(references, predictions).items():
            overlap[symbol] += labels
        order = sample_indices(len(references), len(references))
        shown[name] = {
            "references": _drawings((references[index] for index in order), drawn),
            "trees": _drawings((predictions[index] for index in order), drawn),
        }
    nonterminals, preterminals = count_symbols(trees)
    content = {"sentences": len(trees), "nonterminals": nonterminals, "preterminals": preterminals, "overlap": overlap}
    write_record(output, KIND, VERSION, content | {"trees": _drawings(trees, drawn), "benchmarks": shown})


def count_symbols(trees: Iterable[Tree]) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """The nonterminals and the preterminals of a grammar's binary trees, the commonest first.

    Each has its `count` and its commonest `words`, which for a nonterminal are those that open its phrases.
    A nonterminal also has its commonest `phrases`, and its `rules`, each with its commonest pair of parts.
    """
    words: dict[str, Counter[str]] = defaultdict(Counter)
    yields: dict[str, Counter[str]] = defaultdict(Counter)
    parts: dict[str, dict[tuple[str, str], Counter[tuple[str, str]]]] = defaultdict(lambda: defaultdict(Counter))
    for tree in trees:
        if not tree.tags:
            continue
        symbols = phrase_labels(tree) | {(index, index + 1): tag for index, tag in enumerate(tree.tags)}
        texts = {(start, end): " ".join(tree.words[start:end]) for start, end in symbols}
        for node in lay_out(tree, range(len(tree.words))):
            symbol = symbols[node.phrase]
            words[symbol][tree.words[node.phrase[0]]] += 1
            if node.children:
                left, right = (child.phrase for child in node.children)
                yields[symbol][texts[node.phrase]] += 1
                parts[symbol][symbols[left], symbols[right]][texts[left], texts[right]] += 1

    nonterminals, preterminals = [], []
    for symbol in sorted(words, key=lambda symbol: (-words[symbol].total(), symbol)):
        entry = {"name": symbol, "count": words[symbol].total(), "words": _commonest(words[symbol], _WORDS)}
        if symbol not in yields:
            preterminals.append(entry)
            continue
        rules = [
            {"children": children, "count": count, "parts": _commonest(parts[symbol][children], 1)[0][0]}
            for children, count in _commonest({rule: uses.total() for rule, uses in parts[symbol].items()}, _RULES)
        ]
        nonterminals.append(entry | {"phrases": _commonest(yields[symbol], _PHRASES), "rules": rules})
    return nonterminals, preterminals


def count_overlap(references: Iterable[Tree], predictions: Iterable[Tree]) -> dict[str, Counter[str]]:
    """For each symbol, what the references call its words or, of its phrases, those that scoring counts."""
    overlap: dict[str, Counter[str]] = defaultdict(Counter)
    for reference, prediction in zip(references, predictions, strict=True):
        labels = dict.fromkeys(phrases(reference), UNLABELLED) | phrase_labels(reference)
        symbols = phrase_labels(prediction)
        for phrase in sorted(phrases(prediction)):
            overlap[symbols[phrase]][labels.get(phrase, NO_PHRASE)] += 1
        for symbol, tag in zip(prediction.tags or (), reference.tags or (), strict=False):
            if {symbol, tag}.isdisjoint(("", BLANK)):
                overlap[symbol][tag] += 1
    return overlap


def _read_references(path: Path) -> list[Tree]:
    """A file whose words all have one tag, such as XX, has none to speak of."""
    trees = list(read_trees(path))
    is_tagged = len({tag for tree in trees for tag in tree.tags or ()}) > 1
    return trees if is_tagged else [replace(tree, tags=None) for tree in trees]


def _commonest(counts: Mapping[Item, int], number: int) -> list[tuple[Item, int]]:
    """Of equally common items, the shorter ones are easier to read."""
    return sorted(counts.items(), key=lambda item: (-item[1], len("".join(item[0])), item[0]))[:number]


def _drawings(trees: Iterable[Tree], number: int) -> list[dict[str, Any]]:
    """The first distinct sentences that are long enough to differ and short enough to draw."""
    distinct: dict[tuple[str, ...], Tree] = {}
    for tree in trees:
        if len(tree.words) in _DRAWN_WORDS:
            distinct.setdefault(tree.words, tree)
    return [_drawing(tree) for tree in islice(distinct.values(), number)]


def _drawing(tree: Tree) -> dict[str, Any]:
    """A phrase is [start, end, label, place in words, level, children], and the words are the first nodes."""
    nodes, labels = lay_out(tree, range(len(tree.words))), phrase_labels(tree)
    numbers = {node.phrase: number for number, node in enumerate(nodes)}
    return {
        "words": tree.words,
        "tags": ["" if tag == BLANK else tag for tag in tree.tags or [""] * len(tree.words)],
        "phrases": [
            [
                *node.phrase,
                labels.get(node.phrase, ""),
                round(node.x, 3),
                node.level,
                [numbers[child.phrase] for child in node.children],
            ]
            for node in nodes[len(tree.words) :]
        ],
    }
