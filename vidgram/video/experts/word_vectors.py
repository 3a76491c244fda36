"""The mean word vector of a text, for the experts that read or listen."""

import re
from pathlib import Path

import numpy as np
import torch

from vidgram.base.errors import InputError
from vidgram.base.files import read_lines


class WordVectors:
    """A text file of GloVe's or word2vec's kind: each line has a word and then its numbers."""

    def __init__(self, path: Path) -> None:
        self.vectors: dict[str, np.ndarray] = {}
        self.width = 0
        for number, line in enumerate(read_lines(path), 1):
            # word2vec's first line counts the words and the numbers.
            if not line.strip() or (not self.width and re.fullmatch(r"\s*\d+\s+\d+\s*", line)):
                continue
            self.width = self.width or len(line.split()) - 1
            # From the right, since a few of GloVe's words have spaces in them.
            word, *numbers = line.rsplit(None, self.width)
            try:
                vector = np.array(numbers, np.float32)
            except ValueError:
                vector = np.zeros(0, np.float32)
            if not 0 < len(vector) == self.width:
                raise InputError(f"{path}, line {number}: expected a word and its vector, separated by spaces.")
            # The files go by frequency, so a word's commonest letter case wins.
            self.vectors.setdefault(word.strip().lower(), vector)
        if not self.vectors:
            raise InputError(f"{path} holds no word vectors.")

    def mean(self, text: str) -> torch.Tensor:
        """(width,): over the text's words that have a vector, and zeros if none has."""
        known = [self.vectors[word] for word in re.findall(r"\w+", text.lower()) if word in self.vectors]
        return torch.from_numpy(np.mean(known, 0)) if known else torch.zeros(self.width)
