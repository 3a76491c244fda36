"""What a grammar's symbols stand for, counted over its trees."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from vidgram.base.files import write_record
from vidgram.evaluation.trees import BLANK, Tree, read_trees
from vidgram.page.samples import sample_indices
from vidgram.report.trees import lay_out, phrase_labels, phrases

KIND, VERSION = "page-grammar", 2
NO_PHRASE, UNLABELLED = "no phrase", "a phrase"
"""Outcomes beside the reference's labels. A label never has a space."""

_PHRASES, _RULES, _WORDS = 5, 3, 7
_DRAWN_WORDS = range(3, 41)


class _Use(NamedTuple):
    """One phrase of a nonterminal."""

    words: tuple[str, ...]
    rule: tuple[str, str]
    split: int
    """The number of words under the rule's first child."""


def describe_grammar(
    trees: Sequence[Tree], benchmarks: Mapping[str, tuple[Path, Path]], drawn: int, output: Path
) -> None:
    """Record a grammar's symbols, and `drawn` of its trees for the corpus and for each benchmark.

    The corpus's other trees are kept as `spare`, for the symbols that the drawn ones lack.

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
        shown[name] = _side_by_side(references, predictions, drawn)
    nonterminals, preterminals = count_symbols(trees)
    content = {"sentences": len(trees), "nonterminals": nonterminals, "preterminals": preterminals, "overlap": overlap}
    drawable = _drawable(trees)
    spare = [*drawable[drawn:], *(tree for tree in _distinct(trees) if len(tree.words) not in _DRAWN_WORDS)]
    content |= {"trees": list(map(_drawing, drawable[:drawn])), "spare": list(map(_drawing, spare if drawn else ()))}
    write_record(output, KIND, VERSION, content | {"benchmarks": shown})


def drawn_trees(references: Path, predictions: Path, drawn: int) -> dict[str, list[dict[str, Any]]]:
    """Another tool's trees for the sentences of a benchmark that `describe_grammar` draws."""
    return _side_by_side(_read_references(references), list(read_trees(predictions, labelled=True)), drawn)


def _side_by_side(references: list[Tree], predictions: list[Tree], drawn: int) -> dict[str, list[dict[str, Any]]]:
    # Where a parser failed, the words stand without a phrase.
    predictions = [
        tree if tree.words else Tree(gold.words, ()) for gold, tree in zip(references, predictions, strict=True)
    ]
    order = sample_indices(len(references), len(references))
    return {
        role: list(map(_drawing, _drawable(trees[index] for index in order)[:drawn]))
        for role, trees in (("references", references), ("trees", predictions))
    }


def count_symbols(trees: Iterable[Tree]) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """The nonterminals and the preterminals of a grammar's binary trees, the commonest first.

    Each has its `count` and its commonest `words`, which for a nonterminal are those that open its phrases.
    A nonterminal also has typical `phrases`, the `lengths` between which the middle half of its phrases lie,
    and its commonest `rules`, each with a typical pair of parts.
    """
    words: dict[str, Counter[str]] = defaultdict(Counter)
    uses: dict[str, list[_Use]] = defaultdict(list)
    for tree in trees:
        if not tree.tags:
            continue
        symbols = phrase_labels(tree) | {(index, index + 1): tag for index, tag in enumerate(tree.tags)}
        for node in lay_out(tree, range(len(tree.words))):
            (start, end), symbol = node.phrase, symbols[node.phrase]
            words[symbol][tree.words[start]] += 1
            if node.children:
                left, right = (child.phrase for child in node.children)
                uses[symbol].append(_Use(tree.words[start:end], (symbols[left], symbols[right]), left[1] - start))

    nonterminals, preterminals = [], []
    for symbol in sorted(words, key=lambda symbol: (-words[symbol].total(), symbol)):
        entry = {"name": symbol, "count": words[symbol].total(), "words": words[symbol].most_common(_WORDS)}
        if symbol in uses:
            nonterminals.append(entry | _describe_uses(uses[symbol]))
        else:
            preterminals.append(entry)
    return nonterminals, preterminals


def _describe_uses(uses: Sequence[_Use]) -> dict[str, Any]:
    rules = []
    for rule, count in Counter(use.rule for use in uses).most_common(_RULES):
        ((words, _, split),) = _typical([use for use in uses if use.rule == rule], 1)
        rules.append({"children": rule, "count": count, "parts": [" ".join(words[:split]), " ".join(words[split:])]})
    lengths, counts = sorted(len(use.words) for use in uses), Counter(use.words for use in uses)
    return {
        "phrases": [(" ".join(use.words), counts[use.words]) for use in _typical(uses, _PHRASES)],
        "lengths": [lengths[len(uses) // 4], lengths[3 * len(uses) // 4]],
        "rules": rules,
    }


def _typical(uses: Sequence[_Use], number: int) -> list[_Use]:
    """Distinct phrases, one from the middle of each of `number` equal parts of the uses ordered by length.

    The commonest phrases would be the shortest, since only those recur. Among those of one length the commonest
    is taken, and then the one whose rule, first word and last word are the most usual. A word counts for less
    each time that it is shown, so that not every phrase opens with "the".
    """
    counts, rules = Counter(use.words for use in uses), Counter(use.rule for use in uses)
    firsts, lasts = (Counter(use.words[end] for use in uses) for end in (0, -1))
    lengths, number = sorted(len(use.words) for use in uses), min(number, len(counts))
    chosen: dict[tuple[str, ...], _Use] = {}

    def usualness(use: _Use) -> float:
        shown = sum(words[end] == use.words[end] for words in chosen for end in (0, -1))
        return rules[use.rule] * firsts[use.words[0]] * lasts[use.words[-1]] / 4**shown

    for part in range(number):
        length = lengths[(2 * part + 1) * len(lengths) // (2 * number)]
        use = max(
            (use for use in uses if use.words not in chosen),
            key=lambda use: (-abs(len(use.words) - length), counts[use.words], usualness(use)),
        )
        chosen[use.words] = use
    return list(chosen.values())


def count_overlap(references: Iterable[Tree], predictions: Iterable[Tree]) -> dict[str, Counter[str]]:
    """For each symbol, what the references call its words or, of its phrases, those that scoring counts."""
    overlap: dict[str, Counter[str]] = defaultdict(Counter)
    for reference, prediction in zip(references, predictions, strict=True):
        labels = dict.fromkeys(phrases(reference), UNLABELLED) | phrase_labels(reference)
        symbols = phrase_labels(prediction)
        for phrase in sorted(phrases(prediction) & symbols.keys()):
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


def _distinct(trees: Iterable[Tree]) -> list[Tree]:
    """One for each sentence, in the order in which they first come."""
    return list({tree.words: tree for tree in trees}.values())


def _drawable(trees: Iterable[Tree]) -> list[Tree]:
    """The distinct sentences that are long enough to differ and short enough to draw."""
    return [tree for tree in _distinct(trees) if len(tree.words) in _DRAWN_WORDS]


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
