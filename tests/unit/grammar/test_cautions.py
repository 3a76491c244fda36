"""Users are told when a grammar knows few of a text's words, or learned from far too little."""

import json

import pytest
import spacy

import vidgram
from tests.models import SMALL
from vidgram.cli import main
from vidgram.grammar.cautions import warn_of_little_text

GERMAN = ["Schneide die Zwiebel in kleine Stücke.", "Danach kommt etwas Butter dazu."]
ENGLISH = ["Sauté the shallots in ghee.", "Deglaze with vermouth.", "Add 350 g of farro, 2 leeks and za'atar."]
SIZES = SMALL.model_dump(exclude_defaults=True)


def test_the_command_warns_at_once_and_counts_at_the_end(tmp_path, capsys):
    (tmp_path / "lines").write_text("\n".join(GERMAN), encoding="utf-8")
    main(["parse", "en", str(tmp_path / "lines")])
    output = capsys.readouterr()
    first, total = output.err.splitlines()
    assert "does not know 4 of these 6 words" in first and "8 of 11 words" in total
    assert len(output.out.splitlines()) == 2


@pytest.mark.parametrize(("lines", "warnings"), [(GERMAN, 1), (ENGLISH, 0), (["add the oil"] * 100 + GERMAN, 1)])
def test_python_and_spacy_warn_once(lines, warnings, caplog):
    parser = vidgram.load("en")
    sentences = [line.rstrip(".").split() for line in lines]
    parser.parse(sentences[:-2])
    parser.parse(sentences[-2:])
    assert caplog.text.count("does not know") == warnings
    pipeline = spacy.blank("en")
    pipeline.add_pipe("vidgram")
    list(pipeline.pipe(lines, batch_size=100))
    assert caplog.text.count("does not know") == 2 * warnings


def test_training_on_one_sentence_says_so_and_so_does_parsing(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "line").write_text("add the oil\n")
    main(["train", "line", "-o", "grammar", *(f"--set=grammar.{key}={value}" for key, value in SIZES.items())])
    assert capsys.readouterr().err.count("only 1 sentence, far too little") == 1
    main(["parse", "grammar", "line"])
    assert capsys.readouterr().err.count("only 1 sentence, far too little") == 1


def test_python_says_so_once(tmp_path, caplog):
    vidgram.train(["add the oil", "fry the leek"], tmp_path / "grammar", recipe="released", grammar=SIZES)
    assert caplog.text.count("only 2 sentences, far too little") == 1


@pytest.mark.parametrize(
    ("run", "is_warned"),
    [
        ({"sentences": 300, "settings": {}}, False),
        ({"sentences": 300, "too_long": 200, "settings": {}}, True),
        ({"sentences": 5, "settings": {"start_from": "en"}}, False),
    ],
)
def test_only_the_sentences_that_were_learned_from_count(tmp_path, caplog, run, is_warned):
    (tmp_path / "run.json").write_text(json.dumps({"format": "vidgram-run", "version": 1, **run}))
    warn_of_little_text(tmp_path)
    assert ("far too little" in caplog.text) == is_warned
