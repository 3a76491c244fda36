"""The English grammar that comes with the package."""

import pytest
import spacy

import vidgram
from vidgram.cli import main
from vidgram.grammar.saved import PACKAGED


def test_it_finds_plain_phrases_in_python_on_the_command_line_and_in_spacy(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "en").mkdir()
    (tree,) = vidgram.load("en").parse([["chop", "the", "onion", "with", "a", "sharp", "knife"]])
    assert {(1, 3), (3, 7), (4, 7)} <= {span[:2] for span in tree.spans}
    (tmp_path / "text").write_text("Chop the onion with a sharp knife.")
    main(["parse", "en", "text"])
    assert capsys.readouterr().out.strip() == tree.brackets()
    pipeline = spacy.blank("en")
    pipeline.add_pipe("vidgram")
    doc = pipeline("Chop the onion.")
    assert "the onion" in [span.text for span in doc.spans["constituents"]]
    assert sum(file.stat().st_size for file in PACKAGED["en"].iterdir()) < 15e6


def test_a_sentence_gets_the_same_tree_and_marginals_alone_as_in_a_batch():
    parser = vidgram.load("en", device="cpu", precision="float32")
    sentences = [tree.words for tree in parser.sample(30, seed=0)]
    assert [parser.parse([words])[0] for words in sentences] == parser.parse(sentences)
    for words, expected in zip(sentences, parser.span_marginals(sentences), strict=True):
        assert parser.span_marginals([words])[0] == pytest.approx(expected, abs=1e-4)


def test_a_users_grammar_of_that_name_comes_first_and_may_start_from_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text, words = ["now we cut the onion", "put it in the pan"], vidgram.load("en").vocabulary.words
    assert vidgram.train(text, "mine", start_from="en", epochs=1).vocabulary.words == words
    vidgram.train(text, "en", epochs=1)
    assert len(vidgram.load("en").vocabulary) == 10
