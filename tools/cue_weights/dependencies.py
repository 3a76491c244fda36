"""Phrases from the dependency trees of Universal Dependencies, in the manner of the Penn Treebank.

A head takes its dependents in layers, whichever side they stand on, and each layer makes a phrase.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from vidgram.evaluation.trees import Span, Tree

_LAYERS = (
    "compound flat fixed goeswith amod det nummod clf nmod:poss",
    "obj iobj obl xcomp ccomp advmod advcl",
    "nmod acl appos",
    "case",
    "cop",
    "aux",
    "nsubj csubj expl discourse vocative",
    "mark",
    "cc",
    "parataxis",
)
_LAYER = {relation: layer for layer, relations in enumerate(_LAYERS) for relation in relations.split()}
_OTHER = _LAYER["nmod"]


def read_conllu(lines: Iterable[str]) -> Iterator[Tree]:
    """Each sentence's words without punctuation. One whose phrases would cross, or hang on a mark, has no spans."""
    for is_sentence, block in groupby(map(str.strip, lines), bool):
        rows = [row for line in block if (row := line.split("\t"))[0].isdigit()] if is_sentence else []
        if spoken := [row for row in rows if row[7] != "punct" and any(map(str.isalnum, row[1]))]:
            places = {"0": -1} | {row[0]: place for place, row in enumerate(spoken)}
            relations = [row[7] if row[7] in _LAYER else row[7].partition(":")[0] for row in spoken]
            is_whole = all(row[6] in places for row in spoken)
            spans = _phrases([places[row[6]] for row in spoken], relations) if is_whole else ()
            yield Tree(tuple(row[1] for row in spoken), spans)


def _phrases(heads: Sequence[int], relations: Sequence[str]) -> tuple[Span, ...]:
    dependents, phrases = defaultdict(list), []
    for word, head in enumerate(heads):
        dependents[head].append(word)

    def layer(word: int) -> float:
        if relations[word] != "conj":
            return _LAYER.get(relations[word], _OTHER)
        # A conjunct with a subject or a preposition of its own is joined to a phrase that has one too.
        own = (_LAYER.get(relations[other], _OTHER) for other in dependents[word])
        return max([_OTHER, *(found for found in own if found < _LAYER["cc"])]) + 0.5

    def gather(head: int) -> set[int]:
        layers, words = defaultdict(list), {head}
        before = [word for word in dependents[head] if word < head]
        for side in (before[::-1], dependents[head][len(before) :]):
            # No dependent is taken earlier than one that stands between it and the head.
            reached = 0.0
            for word in side:
                reached = max(reached, layer(word))
                layers[reached].append(word)
        for reached in sorted(layers):
            words = words.union(*map(gather, layers[reached]))
            if not (reached == _LAYER["cc"] and relations[head] == "conj"):
                phrases.append(words)
        return words

    gather(heads.index(-1))
    if any(max(words) - min(words) >= len(words) for words in phrases):
        return ()
    spans = (Span(min(words), max(words) + 1, "X") for words in phrases)
    return tuple(sorted(spans, key=lambda span: (span.start, -span.end)))
