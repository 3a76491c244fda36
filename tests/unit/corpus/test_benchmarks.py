import json
import shutil

import pytest

from vidgram.base.errors import InputError
from vidgram.datasets.benchmarks import read_captions, youcook2_videos
from vidgram.evaluation.trees import read_trees
from vidgram.text.sentences import Sentence
from vidgram.text.tokens import respelled

DIDEMO = [{"annotation_id": 7, "video": "a.m4v", "description": "A dog barks.", "times": [[0, 0], [1, 2], [1, 2]]}]
YOUCOOK2 = {
    "database": {
        "a": {"subset": "training", "annotations": [{"id": 0, "segment": [1, 2], "sentence": "stir"}]},
        "b": {"subset": "validation", "annotations": [{"id": 0, "segment": [3, 9], "sentence": "Add salt"}]},
    }
}
MSRVTT = {
    "videos": [{"video_id": "v1", "split": "validate"}, {"video_id": "v2", "split": "test"}],
    "sentences": [
        {"sen_id": number, "video_id": video, "caption": "a man sings"}
        for number, video in enumerate(["v2", "v1", "v2"])
    ],
}


def save(path, annotations):
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(annotations), encoding="utf-8-sig")
    return path


def test_didemo_takes_the_commonest_interval(tmp_path):
    captions = read_captions(save(tmp_path / "test_data.json", DIDEMO), "didemo", "test")
    assert list(captions) == [Sentence("7", "a", 5, 15, ("a", "dog", "barks"), "en")]


@pytest.mark.parametrize("split", ["val", "validation", "Validate"])
def test_youcook2_by_any_name_of_the_split(tmp_path, split):
    captions = read_captions(save(tmp_path / "a.json", YOUCOOK2), "youcook2", split)
    assert list(captions) == [Sentence("b:0", "b", 3, 9, ("add", "salt"), "en")]


def test_youcook2s_videos_of_one_split_or_of_all(tmp_path):
    path = save(tmp_path / "a.json", YOUCOOK2)
    assert [youcook2_videos(path, split) for split in ("train", "val", None)] == [{"a"}, {"b"}, {"a", "b"}]


@pytest.mark.parametrize("archive", ["zip", "gztar"])
def test_msrvtt_in_an_archive_keeps_repeats(tmp_path, archive):
    save(tmp_path / "in/test_videodatainfo.json", MSRVTT)
    save(tmp_path / "in/._test_videodatainfo.json", "a twin from macOS")
    save(tmp_path / "in/other.json", {})
    path = tmp_path / shutil.make_archive(tmp_path / "all", archive, tmp_path / "in")
    captions = read_captions(path, "msrvtt", "test", expected=2)
    assert list(captions) == [Sentence(name, "v2", None, None, ("a", "man", "sings"), "en") for name in "02"]

    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(InputError, match="archive"):
        read_captions(path, "msrvtt", "test")


def test_plain_text(tmp_path):
    path = tmp_path / "captions.txt"
    path.write_bytes("\ufeffAdd salt.\r\n\r\nadd salt\r\n?!\r\n".encode())
    captions = list(read_captions(path, "text", "test"))
    assert [caption.words for caption in captions] == [("add", "salt"), ("add", "salt"), ()]
    assert [caption.id for caption in captions] == ["captions:1", "captions:3", "captions:4"]


@pytest.mark.parametrize(
    ("annotations", "arguments", "message"),
    [
        (MSRVTT, {"format": "msrvtt", "split": "test", "expected": 3}, "2 captions in test, and 3 were"),
        (MSRVTT, {"format": "msrvtt", "split": "train"}, "no split 'train'. It has test, val"),
        (DIDEMO, {"format": "didemo", "split": "test"}, "no split 'test'. It has val"),
        (MSRVTT, {"format": "didemo"}, "layout of didemo"),
        (MSRVTT, {"format": "coco"}, "not a format"),
        ([], {"format": "didemo"}, "no caption"),
        ([DIDEMO[0] | {"description": None}], {"format": "didemo"}, "caption 7 is None"),
        ([DIDEMO[0] | {"times": [[3, 1]]}], {"format": "didemo"}, "caption 7 runs from 15.0 to 10.0"),
    ],
)
def test_bad_input(tmp_path, annotations, arguments, message):
    with pytest.raises(InputError, match=message):
        read_captions(save(tmp_path / "val_data.json", annotations), **arguments)


@pytest.mark.parametrize(
    ("file", "split", "count", "trees", "step"),
    [
        ("didemo/test_data.json", "test", 4021, "didemo-test", 1),
        ("didemo/val_data.json", "val", 4180, "didemo-val", 1),
        ("youcook2/youcookii_annotations_trainval.json", "val", 3492, "youcook2-val", 1),
        ("youcook2/youcookii_annotations_trainval.json", "train", 10337, "youcook2-dev", 5),
        ("msrvtt/test_videodatainfo.json.zip", "test", 59800, "msrvtt-test", 1),
        ("msrvtt/train_val_annotation.zip", "val", 9940, "msrvtt-dev", 5),
    ],
)
def test_official_files_give_the_words_of_their_trees(shared, file, split, count, trees, step):
    captions = list(read_captions(shared / "data/benchmarks" / file, file.split("/")[0], split))
    assert len({caption.id for caption in captions}) == len(captions) == count
    references = read_trees(shared / f"data/references/{trees}.trees")
    pairs = zip(captions[::step], references, strict=True)
    assert [caption.id for caption, tree in pairs if caption.words != tuple(map(respelled, tree.words))] == []


@pytest.mark.parametrize(
    ("file", "split", "count"),
    [
        ("benchmarks/msrvtt/train_val_annotation.zip", "train", 130260),
        ("clips/videodatainfo.json", None, 20000),
    ],
)
def test_captions_of_whole_videos(shared, file, split, count):
    first = next(read_captions(shared / "data" / file, "msrvtt", split, expected=count))
    assert first.words and (first.start, first.end) == (None, None)
