"""A corpus as memory-mapped arrays, in an order whose prefixes are the nested scales."""

import hashlib
import json
import logging
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

import numpy as np

from vidgram.base.errors import InputError
from vidgram.base.files import atomic, read_lines, read_record, write_record
from vidgram.datasets.order import even_order, video_rank
from vidgram.text.sentences import Sentence, format_sentence, is_filmed, parse_sentence

VERSION = 1
SENTENCES = "sentences.jsonl"
_NEVER_LARGE_TEXT = 20
_NEVER_LARGE_VIDEO = 200
"""A video stays together for longer than a text, so that a model is not tested on pictures that it has seen."""

log = logging.getLogger(__name__)


def build_dataset(
    sentences: Iterable[Sentence],
    output: Path,
    *,
    max_words: int = 39,
    max_sentences: int | None = None,
    durations: Mapping[str, float | None] | None = None,
    never_large: int | None = None,
) -> None:
    """Keep the sentences that every model can train on, in an order whose prefixes are even samples.

    Args:
        durations: for a corpus with video, the seconds of each wanted video, or None where it is unusable.
        never_large: see `even_order`. By default it depends on whether the corpus has video.
    """
    dropped: Counter[str] = Counter()
    never_large = never_large or (_NEVER_LARGE_TEXT if durations is None else _NEVER_LARGE_VIDEO)
    with atomic(output) as folder:
        folder.mkdir()
        # The sentences wait on the disk, and only their ranks and places are held in memory.
        with TemporaryFile(dir=folder) as spool:
            ranks, starts = _spool(_usable(sentences, max_words, durations, dropped), spool)
            if not len(ranks):
                reasons = "; ".join(f"{count} {reason}" for reason, count in dropped.items())
                raise InputError(f"There is no sentence to train on ({reasons or 'the input is empty'}).")
            order = even_order(ranks, never_large)[:max_sentences]
            if len(order) < len(ranks):
                dropped["beyond max_sentences"] += len(ranks) - len(order)
            counts, languages = _write_arrays(_lines_at(spool, starts[order]), folder)
        if len(languages) > 1:
            raise InputError(f"The sentences are in several languages: {', '.join(languages)}. A grammar has one.")
        summary: dict[str, Any] = {
            "sentences": len(order),
            "videos": len(np.unique(ranks[order])),
            "words": counts.total(),
            "dropped": dict(dropped),
        }
        if languages:
            summary["language"] = languages[0]
        write_record(folder / "summary.json", "dataset-summary", VERSION, summary)
        write_record(folder / "words.json", "dataset-words", VERSION, {"counts": counts})
    log.info("Kept %d sentences. Dropped: %s", len(order), dict(dropped) or "none")


def _usable(
    sentences: Iterable[Sentence],
    max_words: int,
    durations: Mapping[str, float | None] | None,
    dropped: Counter[str],
) -> Iterator[Sentence]:
    for sentence in sentences:
        if len(sentence.words) < 2:
            dropped["with fewer than 2 words"] += 1
        elif len(sentence.words) > max_words:
            dropped[f"with more than {max_words} words"] += 1
        elif durations is None:
            yield sentence
        elif sentence.video not in durations:
            dropped["beyond max_sentences"] += 1
        elif (duration := durations[sentence.video]) is None:
            dropped["without a usable video"] += 1
        elif not is_filmed(sentence, duration):
            dropped["after the end of the video"] += 1
        else:
            yield sentence


def _spool(sentences: Iterable[Sentence], spool: IO[bytes]) -> tuple[np.ndarray, np.ndarray]:
    """Write a line for each sentence. Returns the rank of each one's video, and the byte at which its line starts."""
    ranks, starts = array("Q"), array("Q", [0])
    for sentence in sentences:
        ranks.append(video_rank(sentence.video))
        starts.append(starts[-1] + spool.write(format_sentence(sentence).encode()))
    return np.asarray(ranks), np.asarray(starts)


def _lines_at(spool: IO[bytes], starts: np.ndarray) -> Iterator[bytes]:
    for start in starts:
        spool.seek(start)
        yield spool.readline()


def _write_arrays(lines: Iterable[bytes], folder: Path) -> tuple[Counter[str], list[str]]:
    """Write the sentences, their tokens and their offsets. Returns the words' counts, and the sentences' languages."""
    ids: dict[str, int] = {}
    counts: Counter[str] = Counter()
    languages: set[str | None] = set()
    offsets = array("q", [0])
    with (folder / SENTENCES).open("wb") as records, TemporaryFile(dir=folder) as tokens:
        for line in lines:
            records.write(line)
            record = json.loads(line)
            counts.update(record["words"])
            languages.add(record.get("language"))
            tokens.write(array("i", [ids.setdefault(word, len(ids)) for word in record["words"]]))
            offsets.append(offsets[-1] + len(record["words"]))
        tokens.flush()
        np.save(folder / "tokens.npy", np.memmap(tokens, np.int32, "r"))
    np.save(folder / "offsets.npy", np.asarray(offsets))
    return counts, sorted(filter(None, languages))


def extend_dataset(dataset: "Dataset", leading: int, added: Iterable[Sentence], output: Path) -> "Dataset":
    """Write and open a dataset of the `leading` sentences of another, followed by those `added`."""
    output.mkdir()
    sentences = chain(dataset.sentences(np.arange(leading)), added)
    counts, _ = _write_arrays((format_sentence(sentence).encode() for sentence in sentences), output)
    write_record(output / "summary.json", "dataset-summary", VERSION, {"language": dataset.language})
    write_record(output / "words.json", "dataset-words", VERSION, {"counts": counts})
    return Dataset(output)


def read_summary(folder: Path) -> dict[str, Any]:
    """The counts of `sentences`, `videos` and `words`, and of the sentences `dropped` for each reason."""
    return read_record(folder / "summary.json", "dataset-summary", VERSION)


class Dataset:
    """What `build_dataset` wrote. Sentence i is `tokens[offsets[i]:offsets[i + 1]]`, as indices into `words`."""

    def __init__(self, folder: Path) -> None:
        self.counts: dict[str, int] = read_record(folder / "words.json", "dataset-words", VERSION)["counts"]
        self.folder, self.words = folder, list(self.counts)
        self.language: str | None = read_summary(folder).get("language")
        self.tokens, self.offsets = (np.asarray(np.load(folder / name, "r")) for name in ("tokens.npy", "offsets.npy"))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def sentences(self, indices: np.ndarray) -> Iterator[Sentence]:
        """The whole records, for ascending `indices`."""
        wanted = set(indices.tolist())
        lines = enumerate(islice(read_lines(self.folder / SENTENCES), max(wanted, default=-1) + 1))
        return (parse_sentence(line, f"Sentence {index} of {self.folder}") for index, line in lines if index in wanted)

    def lengths(self, indices: np.ndarray) -> np.ndarray:
        return self.offsets[indices + 1] - self.offsets[indices]

    def padded(self, indices: np.ndarray, length: int) -> np.ndarray:
        """(sentences, length) tokens. Each sentence's last word fills its padding."""
        positions = np.minimum(np.arange(length), self.lengths(indices)[:, None] - 1)
        return self.tokens[self.offsets[indices, None] + positions]

    def digest(self, sentences: int) -> str:
        """Identifies the words of this many leading sentences."""
        tokens = self.tokens[: self.offsets[sentences]]
        digest = hashlib.sha256("\n".join(self.words[: tokens.max() + 1]).encode())
        digest.update(tokens.data)
        digest.update(self.offsets[: sentences + 1].data)
        return digest.hexdigest()
