"""The records of the shown grammars, arranged for the page."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vidgram.files import read_record
from vidgram.page import symbols
from vidgram.page.plots import Curve
from vidgram.report.results import Result, summarise
from vidgram.report.rows import read_rows
from vidgram.training.settings import RUN_VERSION

_LABEL_COLUMNS = 6
_HANDY_WORDS = range(5, 13)
_OTHER = "other labels"


@dataclass(frozen=True)
class GrammarFiles:
    row: Path
    """The run's summary."""
    symbols: Path
    """What `describe_grammar` wrote."""
    records: Sequence[Path]
    """The run.json of each seed, this grammar's first."""


class Grammar:
    def __init__(self, files: GrammarFiles) -> None:
        (run,) = read_rows([files.row])
        self.seed = run.seed
        self.result: Result = summarise([run])[0]
        self.record = read_record(files.symbols, symbols.KIND, symbols.VERSION)
        self.curves: list[Curve] = [read_record(path, "run", RUN_VERSION)["curve"] for path in files.records]
        self.labels = self._label_columns()
        """The columns of the overlap with the references. None without references."""

    def overlap(self, symbol: str) -> Counter[str]:
        return Counter(self.record["overlap"].get(symbol, {}))

    def overlap_row(self, symbol: str) -> list[int]:
        """The symbol's phrases under each of `labels`."""
        counts = self.overlap(symbol)
        counts[_OTHER] = sum(count for label, count in counts.items() if label not in self.labels)
        return [counts[label] for label in self.labels]

    def _label_columns(self) -> list[str]:
        totals = sum((self.overlap(symbol["name"]) for symbol in self.record["nonterminals"]), Counter[str]())
        labels = [label for label, _ in totals.most_common() if label != symbols.NO_PHRASE]
        if len(labels) > _LABEL_COLUMNS:
            labels[_LABEL_COLUMNS - 1 :] = [_OTHER]
        return [*labels, symbols.NO_PHRASE] if totals else []


def tree_sets(grammars: Sequence[Grammar], languages: Mapping[str, str]) -> list[dict[str, Any]]:
    """For each benchmark and then each corpus, its sentences and each source's trees. A reference comes first."""
    return [entry for entry in _tree_sets(grammars, languages) if entry["sentences"]]


def _tree_sets(grammars: Sequence[Grammar], languages: Mapping[str, str]) -> Iterator[dict[str, Any]]:
    for name in dict.fromkeys(name for grammar in grammars for name in grammar.record["benchmarks"]):
        scored = [grammar for grammar in grammars if name in grammar.record["benchmarks"]]
        benchmark = scored[0].result.benchmarks[name]
        sources = [("Reference", benchmark.references, scored[0].record["benchmarks"][name]["references"])]
        sources += [(*_titles(grammar), grammar.record["benchmarks"][name]["trees"]) for grammar in scored]
        yield _tree_set(f"{benchmark.label} (benchmark)", languages[scored[0].result.corpus], sources)
    for corpus in dict.fromkeys(grammar.result.corpus for grammar in grammars):
        trained = [grammar for grammar in grammars if grammar.result.corpus == corpus]
        sources = [(*_titles(grammar), grammar.record["trees"]) for grammar in trained]
        yield _tree_set(f"{trained[0].result.corpus_label} (corpus)", languages[corpus], sources)


def _titles(grammar: Grammar) -> tuple[str, str]:
    return grammar.result.label, grammar.result.training_set


def _tree_set(name: str, language: str, sources: Sequence[tuple[str, str, list[dict[str, Any]]]]) -> dict[str, Any]:
    sentences = [
        {"words": trees[0]["words"], "trees": [{"tags": tree["tags"], "phrases": tree["phrases"]} for tree in trees]}
        for trees in zip(*(trees for _, _, trees in sources), strict=True)
    ]
    # The page opens on the first sentence, whose trees should fit side by side.
    sentences.sort(key=lambda sentence: len(sentence["words"]) not in _HANDY_WORDS)
    titles = [{"title": title, "origin": origin} for title, origin, _ in sources]
    return {"name": name, "language": language, "sources": titles, "sentences": sentences}
