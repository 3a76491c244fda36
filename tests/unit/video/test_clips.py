import shutil

import numpy as np
import pytest

from vidgram.base.errors import InputError
from vidgram.text.sentences import Sentence
from vidgram.video.clips import Clips, index_clips
from vidgram.video.store import write_store


@pytest.fixture
def store(tmp_path):
    """A store of 16 s videos, where row r of the video named v is (v, r + shift)."""

    def store(name, videos, seconds_per_row=1, shift=0):
        count = int(16 / seconds_per_row)
        rows = {video: np.array([[int(video), row + shift] for row in range(count)]) for video in videos}
        features = ((video, rows[video], seconds_per_row, 16.0) for video in videos)
        write_store(tmp_path / name, {"seconds_per_row": seconds_per_row}, 2, features)
        return tmp_path / name

    return store


def said(video, start=None, end=None):
    return Sentence("s1", video, start, end, ("a", "b"))


def test_rows_are_spread_over_each_sentence(store, tmp_path):
    stores = [store("a", "12"), store("empty", ""), store("b", "3")]
    cases = [
        (said("3", 4, 12), [4, 5, 6, 7, 8, 9, 10, 11]),
        (said("1", 2, 4), [2, 2, 2, 2, 3, 3, 3, 3]),
        (said("2"), [1, 3, 5, 7, 9, 11, 13, 15]),
        (said("1", 14, 17), [14, 14, 14, 14, 15, 15, 15, 15]),
        (said("2", 0, 0), [0] * 8),
    ]
    index_clips((sentence for sentence, _ in cases), stores, tmp_path / "index")
    clips = Clips(tmp_path / "index", stores)
    order = np.array([4, 0, 3, 1, 2, 0])
    assert (len(clips), clips.width, clips[order].dtype) == (5, 2, np.float32)
    assert clips[order].tolist() == [[[int(cases[i][0].video), row] for row in cases[i][1]] for i in order]


@pytest.mark.parametrize("seconds_per_row", [0.5, 2, 16])
def test_each_row_covers_its_moment(store, tmp_path, seconds_per_row):
    stores = [store("a", "12", seconds_per_row)]
    intervals = np.sort(np.random.default_rng(0).uniform(0, 16, (9000, 2)))
    index_clips((said("2", *interval) for interval in intervals), stores, tmp_path / "index")
    starts = Clips(tmp_path / "index", stores)[np.arange(9000)][..., 1] * seconds_per_row
    moments = np.linspace(*intervals.T, 17, axis=1)[:, 1::2]
    assert ((starts <= moments) & (moments < starts + seconds_per_row)).all()


@pytest.mark.parametrize(
    ("sentence", "message"),
    [
        (said("1", 16, 17), "end at 16 s"),
        (said("1", 15, 30), "15-30 s"),
        (said("9"), "9, which has no features"),
    ],
)
def test_a_sentence_without_features_is_refused(store, tmp_path, sentence, message):
    with pytest.raises(InputError, match=f"s1 .*{message}"):
        index_clips([sentence], [store("a", "1")], tmp_path / "index")
    assert not (tmp_path / "index").exists()


def test_the_digest_follows_content_and_not_place(store, tmp_path):
    def digest(name, sentence, path):
        index_clips([sentence], [path], tmp_path / name)
        return Clips(tmp_path / name, [path]).digest

    first = digest("i", said("1"), store("a", "1"))
    assert digest("j", said("1"), shutil.copytree(tmp_path / "a", tmp_path / "moved")) == first
    assert digest("k", said("1", 0, 1), tmp_path / "a") != first
    assert digest("l", said("1"), store("b", "1", shift=1)) != first
    with pytest.raises(InputError, match="made from other features"):
        Clips(tmp_path / "i", [tmp_path / "b"])


def test_stores_that_do_not_belong_together_are_refused(store, tmp_path):
    first = store("a", "1")
    with pytest.raises(InputError, match="seconds_per_row 2"):
        index_clips([], [first, store("b", "2", 2)], tmp_path / "index")
    with pytest.raises(InputError, match="earlier store"):
        index_clips([], [first, store("c", "1")], tmp_path / "index")


def test_a_truncated_store_is_refused(store, tmp_path):
    rows = store("a", "1") / "rows.npy"
    rows.write_bytes(rows.read_bytes()[:-8])
    with pytest.raises(InputError, match=r"rows\.npy cannot be read"):
        index_clips([], [rows.parent], tmp_path / "index")
