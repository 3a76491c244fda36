import math
import pickle

import numpy as np
import pytest

from tests.miniature import npy, write_tar, write_zip
from vidgram.base.errors import InputError
from vidgram.media.archives import unpack
from vidgram.sources.settings import SuppliedSettings
from vidgram.video.catalogue import Catalogue, Entry, read_catalogues
from vidgram.video.store import Extent, Store
from vidgram.video.supplied import catalogue_features, import_features

ROWS = np.arange(20, dtype=np.float16).reshape(10, 2)
EACH_SECOND = SuppliedSettings(seconds_per_row=1)


def filmed(**durations):
    return Catalogue(tuple(Entry(video, f"{video}.mp4", seconds) for video, seconds in durations.items()))


@pytest.mark.parametrize("unpacked", [False, True])
def test_only_the_wanted_videos_are_read(tmp_path, unpacked):
    files = {"x/a.mp4.npy": npy(ROWS), "x/b.c.NPY": npy(-ROWS[:4]), "x/0-unwanted.npy": b"damaged"}
    source = write_zip(tmp_path / "features.zip", files)
    if unpacked:
        unpack(source, source := tmp_path / "features")
    counts = import_features(["b.c", "a"], source, tmp_path / "store", SuppliedSettings(seconds_per_row=0.5))
    store = Store(tmp_path / "store")
    assert counts == {"videos": 2, "rows": 14, "blank": 0}
    assert store.videos == {"a": Extent(0, 10, 0.5, 5), "b.c": Extent(10, 4, 0.5, 2)}
    assert np.array_equal(store.rows, [*ROWS, *-ROWS[:4]])

    import_features([], source, tmp_path / "empty", EACH_SECOND)
    assert Store(tmp_path / "empty").rows.shape == (0, 2)


@pytest.mark.parametrize(
    ("files", "width", "message"),
    [
        ({"v.npy": np.ones((10, 512))}, 1024, r"v\.npy has width 512, and the configured width is 1024"),
        ({"a.npy": ROWS, "v.npy": np.ones((10, 3))}, None, r"v\.npy has width 3, and .*a\.npy has 2"),
        ({"v.npy": ROWS[:6]}, 2, "6 rows for 10 s of video"),
        ({"v.npy": ROWS * math.nan}, 2, "not finite"),
        ({"v.npy": ROWS[None]}, 2, r"shape \(1, 10, 2\)"),
        ({"v.npy": ROWS.astype(object)}, 2, "cannot be read"),
        ({"v.mp4.npy": ROWS, "v.webm.npy": ROWS}, 2, "both hold"),
        ({"a.npy": ROWS}, 2, "no features for the video v"),
        ({}, 2, "no .npy file"),
    ],
)
def test_bad_features_are_refused(tmp_path, files, width, message):
    source = write_zip(tmp_path / "a.zip", {name: npy(rows) for name, rows in files.items()})
    with pytest.raises(InputError, match=message):
        import_features(filmed(v=10), source, tmp_path / "store", SuppliedSettings(width=width, seconds_per_row=1))
    assert list(tmp_path.iterdir()) == [source]


def test_a_catalogue_counts_what_it_drops(tmp_path):
    source = write_zip(tmp_path / "a.zip", {"a.npy": npy(ROWS), "b.npy": npy(ROWS[:6]), "c.npy": npy(ROWS)[:-3]})
    catalogue_features("abcd", source, tmp_path / "alone.json", EACH_SECOND)
    alone = read_catalogues([tmp_path / "alone.json"])
    assert (alone.durations(), alone.drops()) == ({"a": 10, "b": 6}, {"unreadable": 1, "missing": 1})

    both = catalogue_features(filmed(a=10.4, b=10, d=10), source, tmp_path / "both.json", EACH_SECOND)
    assert both.entries[0] == Entry("a", "a.mp4", 10.4) and both.drops() == {"mismatched": 1, "missing": 1}


def test_an_expert_that_found_nothing_gives_counted_zeros(tmp_path, caplog):
    features = {"a": math.nan, "b": ROWS[:4], "c": np.zeros((0, 2)), "d": ROWS[1]}
    release = write_tar(tmp_path / "release.tar.gz", {"data/x/ocr-raw.pickle": pickle.dumps(features)})
    counts = import_features(features, release, tmp_path / "store", SuppliedSettings(expert="ocr"))
    store = Store(tmp_path / "store")
    assert counts == {"videos": 4, "rows": 7, "blank": 2} and "2 of 4 videos have no ocr" in caplog.text
    assert np.array_equal(store.rows, [[0, 0], *ROWS[:4], [0, 0], ROWS[1]])
    assert store.videos["b"] == Extent(1, 4, 0.25, 1)
    with pytest.raises(InputError, match="no expert face"):
        import_features(features, release, tmp_path / "face", SuppliedSettings(expert="face"))


def test_the_rate_is_never_assumed():
    with pytest.raises(InputError, match="give seconds_per_row"):
        SuppliedSettings.check({"width": 2})
