"""A corpus as memory-mapped arrays, in an order whose prefixes are the nested scales."""

import hashlib
import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from vidgram.base.errors import InputError
from vidgram.base.files import atomic, read_lines, read_record, write_record
from vidgram.text.selection import stable_hash
from vidgram.text.sentences import Sentence, format_sentence, is_filmed, parse_sentence, read_sentences

VERSION = 1
SENTENCES = "sentences.jsonl"
_BUCKETS = 256

log = logging.getLogger(__name__)


def build_dataset(
    sentences: Iterable[Sentence],
    output: Path,
    *,
    max_words: int = 39,
    max_sentences: int | None = None,
    durations: Mapping[str, float | None] | None = None,
) -> None:
    """Keep the sentences that every model can train on, and order them by a hash of their video.

    Args:
        durations: for a corpus with video, the seconds of each wanted video, or None where it is unusable.
    """
    dropped: Counter[str] = Counter()
    usable = _usable(sentences, max_words, durations, dropped)
    ids: dict[str, int] = {}
    counts: Counter[str] = Counter()
    languages: set[str | None] = set()
    kept = videos = tokens = 0
    with atomic(output) as folder:
        folder.mkdir()
        with ExitStack() as stack:
            scratch = Path(stack.enter_context(TemporaryDirectory(dir=folder)))
            lines = stack.enter_context((folder / SENTENCES).open("w", encoding="utf-8"))
            raw = {name: stack.enter_context((scratch / name).open("w+b")) for name in ("tokens", "offsets")}
            raw["offsets"].write(np.int64(0).tobytes())
            previous = None
            for sentence in _by_video_hash(usable, scratch):
                if kept == max_sentences:
                    dropped["beyond max_sentences"] += 1
                    continue
                kept, videos, previous = kept + 1, videos + (sentence.video != previous), sentence.video
                tokens += len(sentence.words)
                counts.update(sentence.words)
                languages.add(sentence.language)
                lines.write(format_sentence(sentence))
                row = [ids.setdefault(word, len(ids)) for word in sentence.words]
                raw["tokens"].write(np.array(row, np.int32).tobytes())
                raw["offsets"].write(np.int64(tokens).tobytes())
            if not kept:
                reasons = "; ".join(f"{count} {reason}" for reason, count in dropped.items())
                raise InputError(f"There is no sentence to train on ({reasons or 'the input is empty'}).")
            for name, dtype in (("tokens", np.int32), ("offsets", np.int64)):
                raw[name].flush()
                np.save(folder / f"{name}.npy", np.memmap(raw[name], dtype, "r"))
        summary: dict[str, Any] = {"sentences": kept, "videos": videos, "words": tokens, "dropped": dict(dropped)}
        if len(named := sorted(filter(None, languages))) > 1:
            raise InputError(f"The sentences are in several languages: {', '.join(named)}. A grammar has one.")
        summary |= {"language": named[0]} if named else {}
        write_record(folder / "summary.json", "dataset-summary", VERSION, summary)
        write_record(folder / "words.json", "dataset-words", VERSION, {"counts": counts})
    log.info("Kept %d sentences. Dropped: %s", kept, dict(dropped) or "none")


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


def _rank(sentence: Sentence) -> int:
    return stable_hash(sentence.video, "order")


def _by_video_hash(sentences: Iterable[Sentence], scratch: Path) -> Iterator[Sentence]:
    """A bucket sort through files, so that only one 256th of the corpus is ever in memory."""
    paths = [scratch / f"bucket-{index}" for index in range(_BUCKETS)]
    pending: list[list[str]] = [[] for _ in paths]

    def spill(bucket: int) -> None:
        with paths[bucket].open("a", encoding="utf-8") as file:
            file.writelines(pending[bucket])
        pending[bucket].clear()

    for sentence in sentences:
        bucket = _rank(sentence) * _BUCKETS >> 64
        pending[bucket].append(format_sentence(sentence))
        if len(pending[bucket]) == 500:
            spill(bucket)
    for bucket, path in enumerate(paths):
        spill(bucket)
        yield from sorted(read_sentences(path), key=_rank)
        path.unlink()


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
