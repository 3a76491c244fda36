import pickle

import pytest

from tests.miniature import write_tar
from vidgram.base.errors import InputError
from vidgram.datasets.benchmarks import read_captions
from vidgram.text.sentences import Sentence

CAPTIONS = {"a.mov": [["The", "wallcan", "fall."], ["it", "isn't"]], "b": [["stir"], ["stir"]], "c": [["wait"]]}


def release(tmp_path, changes=None):
    files = {
        "raw-captions.pkl": pickle.dumps(CAPTIONS),
        "train_list.txt": b"\xef\xbb\xbfb\r\n\r\n",
        "val_list.txt": b"a.mov",
        "public_server_val.txt": b"c\n",
    }
    return write_tar(
        tmp_path / "1.tar.gz", {f"data/x/{name}": data for name, data in (files | (changes or {})).items()}
    )


def test_training_joins_two_lists_and_keeps_repeats(tmp_path):
    assert list(read_captions(release(tmp_path), "pentathlon", "training", expected=4)) == [
        Sentence("b:0", "b", None, None, ("stir",), "en"),
        Sentence("b:1", "b", None, None, ("stir",), "en"),
        Sentence("a:0", "a", None, None, ("the", "wall", "can", "fall"), "en"),
        Sentence("a:1", "a", None, None, ("it", "is", "n't"), "en"),
    ]


@pytest.mark.parametrize(
    ("changes", "arguments", "message"),
    [
        ({}, {"split": "test"}, "needs the Pentathlon's challenge-release-2"),
        ({}, {"split": "dev"}, "no split 'dev'"),
        ({}, {"split": "val", "expected": 969}, "1 captions in val, and 969 were"),
        ({"public_server_val.txt": b"d"}, {"split": "val"}, "no captions for d"),
        ({"public_server_val.txt": "c".encode("utf-16")}, {"split": "val"}, "not UTF-8"),
        ({"raw-captions.pkl": pickle.dumps({"c": ["wait"]})}, {"split": "val"}, "not lists of words"),
        ({"raw-captions.pkl": pickle.dumps([])}, {"split": "val"}, "not a dictionary"),
    ],
)
def test_bad_input(tmp_path, changes, arguments, message):
    with pytest.raises(InputError, match=message):
        read_captions(release(tmp_path, changes), "pentathlon", **arguments)
