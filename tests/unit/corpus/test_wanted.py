from vidgram.datasets.wanted import choose_videos, read_wanted
from vidgram.text.selection import stable_hash
from vidgram.text.sentences import Sentence, write_sentences


def test_only_the_leading_videos_are_wanted_with_a_margin_for_those_that_are_gone(tmp_path):
    videos = [f"v{index}" for index in range(30)]
    shards = [tmp_path / "0.jsonl", tmp_path / "1.jsonl"]
    for index, shard in enumerate(shards):
        write_sentences([Sentence("", video, 0, 1, ("a", "b")) for video in videos[index::2] for _ in range(10)], shard)

    choose_videos(shards, tmp_path / "wanted.json", max_sentences=50, min_coverage=0.5)

    leading = sorted(videos, key=lambda video: stable_hash(video, "order"))[:10]
    for index in (0, 1):
        assert set(read_wanted(tmp_path / "wanted.json", index)) == set(leading) & set(videos[index::2])
