"""Words to the ids of a grammar."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

UNKNOWN = "<unknown>"
NUMBER = "<number>"


def word_class(word: str) -> str:
    """The form under which a grammar knows a word: lower case, and one token for every run of digits."""
    return NUMBER if word.isdigit() else word.lower()


class Vocabulary:
    """Id 0 stands for every word that is not listed."""

    def __init__(self, words: Sequence[str]) -> None:
        self.words = tuple(words)
        self._ids = {word: index for index, word in enumerate(self.words)}
        # A grammar of the first release may know a word only in a spelling that the tokenizer no longer writes.
        for index, word in enumerate(self.words):
            self._ids.setdefault(word.replace("\u2019", "'").replace("i\u0307", "i"), index)

    @classmethod
    def commonest(cls, counts: Mapping[str, int], size: int) -> "Vocabulary":
        """The `size` commonest words, ties broken alphabetically, after the unknown word."""
        merged: Counter[str] = Counter()
        for word, count in counts.items():
            merged[word_class(word)] += count
        del merged[UNKNOWN]
        return cls([UNKNOWN, *sorted(merged, key=lambda word: (-merged[word], word))[:size]])

    def __len__(self) -> int:
        return len(self.words)

    def encode(self, words: Iterable[str]) -> list[int]:
        return [self._ids.get(word_class(word), 0) for word in words]
