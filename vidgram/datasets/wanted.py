"""The videos that a corpus of limited size needs, so that no others are fetched or decoded."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from vidgram.base.files import read_record, write_record
from vidgram.datasets.order import video_rank
from vidgram.text.sentences import read_sentences

VERSION = 1


def choose_videos(shards: Sequence[Path], output: Path, max_sentences: int | None, min_coverage: float) -> None:
    """Take videos in the dataset's order until they hold `max_sentences` even if only `min_coverage` are usable."""
    counts = [Counter(sentence.video for sentence in read_sentences(shard)) for shard in shards]
    ranked = sorted((video_rank(video), shard, video) for shard, part in enumerate(counts) for video in part)
    wanted: list[list[str]] = [[] for _ in shards]
    sentences = 0
    for _, shard, video in ranked:
        if max_sentences and sentences * min_coverage >= max_sentences:
            break
        wanted[shard].append(video)
        sentences += counts[shard][video]
    write_record(output, "wanted-videos", VERSION, {"shards": wanted})


def read_wanted(path: Path, shard: int) -> list[str]:
    return read_record(path, "wanted-videos", VERSION)["shards"][shard]
