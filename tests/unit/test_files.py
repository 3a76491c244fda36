import gzip
import io
import os
import random
from pathlib import Path

import pytest

from vidgram.base.errors import InputError
from vidgram.base.files import parse_json, read_lines, read_record, read_whole


@pytest.mark.parametrize(("name", "pack"), [("a.txt", bytes), ("a.txt.GZ", gzip.compress)])
def test_the_lines_before_a_bad_byte_are_given_and_its_line_is_named(tmp_path, name, pack):
    (tmp_path / name).write_bytes(pack("\ufeffcafé\r\n\nb\r".encode() + b"caf\xe9\nlast"))
    lines = read_lines(tmp_path / name)
    assert [next(lines) for _ in range(3)] == ["café", "", "b"]
    with pytest.raises(InputError, match="line 4 is not UTF-8"):
        next(lines)


def test_a_pipes_line_is_given_before_the_pipe_ends():
    source, sink = os.pipe()
    lines = read_lines(Path(f"/dev/fd/{source}"))
    for line in ("a", "b c"):
        os.write(sink, f"{line}\n".encode())
        assert next(lines) == line
    os.close(sink)
    assert list(lines) == []
    os.close(source)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"plain", "not a gzip file"),
        (gzip.compress(b"a b\n" * 99)[:-9], "damaged"),
        (gzip.compress(b" " * 999_999 + b"\n") * 100, "over 200 times its size"),
    ],
    ids=["plain", "cut", "blanks"],
)
def test_a_bad_gz_file_is_refused(tmp_path, content, message):
    (tmp_path / "a.gz").write_bytes(content)
    with pytest.raises(InputError, match=message):
        sum(1 for _ in read_lines(tmp_path / "a.gz"))


def decode(content):
    return read_whole(io.BytesIO(content), "a", 1000)


def test_any_text_comes_back_from_unicode_and_one_bad_byte_is_refused():
    rng = random.Random(0)
    for _ in range(200):
        text = "".join(rng.choices(["crème ", "½", "it\u2019s", "salt\n", *"高走ш잎♪ ab"], k=rng.randint(1, 9)))
        assert {decode(text.encode(name)) for name in ("utf-8", "utf-8-sig", "utf-16")} == {text}
        with pytest.raises(InputError, match="not UTF-8 text: it has the byte A0"):
            decode(text.encode() + b"\xa0 now")


@pytest.mark.parametrize(("text", "message"), [("[" * 10**5, "nested too deeply"), ("9" * 5000, "damaged")], ids=len)
def test_hostile_json_is_refused(tmp_path, text, message):
    (tmp_path / "a.json").write_text(text)
    with pytest.raises(InputError, match=message):
        parse_json(text, "here")
    with pytest.raises(InputError, match=message):
        read_record(tmp_path / "a.json", "run", 1)
