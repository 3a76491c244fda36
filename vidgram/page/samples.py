"""Random samples that are the same in every run, so that all grammars meet the same sentences."""

import random
from pathlib import Path

from vidgram.corpus.dataset import SENTENCES, read_summary
from vidgram.corpus.sentences import Sentence, parse_sentence
from vidgram.files import read_lines


def sample_indices(total: int, count: int) -> list[int]:
    """Up to `count` of `range(total)`, shuffled."""
    return random.Random(0).sample(range(total), min(count, total))


def sample_sentences(dataset: Path, count: int) -> list[Sentence]:
    """Up to `count` sentences of a dataset, shuffled. Only they are held in memory."""
    indices = sample_indices(read_summary(dataset)["sentences"], count)
    wanted, path = set(indices), dataset / SENTENCES
    lines = {index: line for index, line in enumerate(read_lines(path)) if index in wanted}
    return [parse_sentence(lines[index], f"{path}, line {index + 1}") for index in indices]
