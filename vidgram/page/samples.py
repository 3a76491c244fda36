"""Random samples that are the same in every run, so that all grammars meet the same sentences."""

import random
from pathlib import Path

from vidgram.base.files import read_lines
from vidgram.datasets.dataset import SENTENCES, read_summary
from vidgram.text.sentences import Sentence, parse_sentence


def sample_indices(total: int, count: int) -> list[int]:
    """Up to `count` of `range(total)`, shuffled."""
    return random.Random(0).sample(range(total), min(count, total))


def sample_sentences(dataset: Path, count: int) -> list[Sentence]:
    """Up to `count` sentences of a dataset, shuffled. Only they are held in memory."""
    indices = sample_indices(read_summary(dataset)["sentences"], count)
    wanted, path = set(indices), dataset / SENTENCES
    lines = {index: line for index, line in enumerate(read_lines(path)) if index in wanted}
    return [parse_sentence(lines[index], f"{path}, line {index + 1}") for index in indices]
