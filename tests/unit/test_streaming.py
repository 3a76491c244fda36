"""`vidgram parse` writes trees while its input is still arriving."""

import gzip
import json
import os
import sys
from itertools import count, islice
from pathlib import Path
from threading import Event, Thread

import nltk
import pytest

from tests.models import WORDS, small_grammar
from vidgram.cli import main
from vidgram.commands._streaming import batches
from vidgram.grammar.saved import save_grammar
from vidgram.text.vocabulary import Vocabulary

MODELS = pytest.mark.parametrize("model", ["grammar", "right"])


@pytest.fixture(autouse=True)
def grammar(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_grammar(tmp_path / "grammar", small_grammar().float(), Vocabulary(WORDS), "en")


def leaves(output):
    return [nltk.Tree.fromstring(line).leaves() for line in output.splitlines()]


def test_an_endless_input_is_read_only_a_little_ahead():
    numbers = count()
    first, second = islice(batches(numbers, lambda _: 2, 100, live=False), 2)
    assert first + second == list(range(100))
    assert next(numbers) < 200


@MODELS
def test_each_line_of_a_slow_pipe_is_answered_before_the_next(model, monkeypatch):
    os.mkfifo("pipe")
    flushed, answered = Event(), []
    monkeypatch.setattr(sys.stdout, "flush", flushed.set)

    def speak():
        with Path("pipe").open("w") as pipe:
            for line in "w1 w2 w3", "w4 w5":
                print(line, file=pipe, flush=True)
                answered.append(flushed.wait(120))
                flushed.clear()

    (speaker := Thread(target=speak, daemon=True)).start()
    main(["parse", model, "pipe", "--tokenized"])
    speaker.join()
    assert answered == [True, True]


@MODELS
def test_the_trees_before_a_bad_byte_are_written(model, tmp_path, capsys):
    (tmp_path / "lines").write_bytes(b"w1 w2 w3\nw4 w5\nw6 \xff\nw7 w8\n")
    with pytest.raises(SystemExit):
        main(["parse", model, "lines", "--tokenized"])
    output = capsys.readouterr()
    assert leaves(output.out) == [["w1", "w2", "w3"], ["w4", "w5"]]
    assert "line 3 is not UTF-8" in output.err


@pytest.mark.parametrize("model", ["grammar", "random"])
def test_batches_do_not_show_in_the_output(model, tmp_path, capsys, monkeypatch):
    sentences = [WORDS[:length] for length in (5, 0, 9, 1, 7, 9, 3)] + [["w1"] * 301, WORDS[:4]]
    (tmp_path / "lines").write_text("\n".join(map(" ".join, sentences)))
    main(["parse", model, "lines", "--tokenized", "--precision", "float32"])
    whole = capsys.readouterr()
    monkeypatch.setattr("vidgram.commands.parse._BATCH_CHARACTERS", 30)
    main(["parse", model, "lines", "--tokenized", "--precision", "float32"])
    assert capsys.readouterr() == whole
    assert leaves(whole.out) == sentences
    assert "Line 2 has no words" in whole.err and "Line 8 has over 300 words" in whole.err


def test_sentences_of_another_language_are_pointed_out_once(tmp_path, capsys):
    records = [{"words": ["w1", "w2"], "language": language} for language in ("en", None, "tr", "tr")]
    (tmp_path / "a.jsonl.gz").write_bytes(gzip.compress("\n".join(map(json.dumps, records)).encode()))
    main(["parse", "grammar", "a.jsonl.gz"])
    output = capsys.readouterr()
    assert leaves(output.out) == [["w1", "w2"]] * 4
    (warning,) = output.err.splitlines()
    assert "Line 3 is in the language 'tr', but the grammar is for 'en'" in warning
