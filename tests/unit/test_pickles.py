import io
import pickle
from collections import defaultdict
from fractions import Fraction

import numpy as np
import pytest

from vidgram.base.errors import InputError
from vidgram.media.pickles import read_pickle


@pytest.mark.parametrize("protocol", range(6))
def test_plain_data_and_arrays_come_back(protocol):
    grid = np.arange(6).reshape(2, 3)
    arrays = [grid.astype(">f4"), np.asfortranarray(grid), grid[:, ::2] > 1, np.zeros((0, 3)), np.array(["é", "ab"])]
    plain = {"a": [["é"], (1, 2.5, None, b"\xff")], "b": {1}, "c": defaultdict(list, a=[np.float32(0.5), np.str_("x")])}
    found_plain, found_arrays = read_pickle(io.BytesIO(pickle.dumps((plain, arrays), protocol)), "a.pkl")
    assert found_plain == plain
    for found, array in zip(found_arrays, arrays, strict=True):
        assert np.array_equal(found, array) and found.dtype.name == array.dtype.name


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (pickle.dumps({"a": Fraction(1, 2)}), "asks for fractions.Fraction"),
        (pickle.dumps(print), "asks for builtins.print"),
        (pickle.dumps(np.array([None])), "array of type O"),
        (pickle.dumps(list(range(99)))[:50], "damaged"),
        (b"<html>", "damaged"),
        (b"", "damaged"),
    ],
)
def test_anything_else_is_refused(content, message):
    with pytest.raises(InputError, match=rf"a\.pkl .*{message}"):
        read_pickle(io.BytesIO(content), "a.pkl")
