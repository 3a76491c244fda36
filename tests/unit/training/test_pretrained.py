"""The recipe `pretrained`, with a tiny encoder of random weights."""

import json
import shutil

import numpy as np
import pytest
import spacy
import torch

import vidgram
from tests.miniature_weights import write_text_encoder
from vidgram.base.errors import InputError
from vidgram.grammar.decode import heaviest_tree, tree_marginals
from vidgram.recipes.pretrained import generate
from vidgram.recipes.settings import TrainingSettings

WORDS = ("the", "red", "circle", "moves", "and", "a", "square", "is", "here")
TEXT = [np.random.default_rng(seed).choice(WORDS, 4 + seed % 4).tolist() for seed in range(40)]
SMALL = {"grammar": {"nonterminals": 16, "preterminals": 16}, "epochs": 2, "teachers": {"panel": {"weight": 0}}}


def train(output, encoder=None, *, start_from=None, **probe):
    recipe = {"recipe": "pretrained", "probe": {"encoder": str(encoder), **probe}} if encoder else {"recipe": "auto"}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("vidgram.recipes.pretrained._GENERATED", 60)
        patch.setattr("vidgram.recipes.pretrained._EPOCHS", 30)
        return vidgram.train(TEXT, output, language="en", start_from=start_from, **SMALL, **recipe)


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return write_text_encoder(tmp_path_factory.mktemp("bert"))


@pytest.fixture(scope="module")
def folder(tmp_path_factory, encoder):
    """A grammar whose encoder's own folder has gone."""
    root = tmp_path_factory.mktemp("pretrained")
    train(root / "grammar", shutil.copytree(encoder, root / "encoder"))
    shutil.rmtree(root / "encoder")
    return root / "grammar"


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return train(tmp_path_factory.mktemp("auto"))


def test_the_scores_change_the_marginals_and_no_probability(folder):
    joint, alone = vidgram.load(folder), vidgram.load(folder)
    alone.encoder = None
    assert joint.log_probabilities(TEXT) == pytest.approx(alone.log_probabilities(TEXT))
    # Three words have two trees, whose odds gain the difference of the scores of their inner spans.
    words = [["the", "circle", "moves"]]
    (scores,) = joint.encoder.span_scores(words, "en")
    (after,), (before,) = joint.span_marginals(words), alone.span_marginals(words)
    gain = np.log(after[0, 2] / after[1, 3]) - np.log(before[0, 2] / before[1, 3])
    assert gain == pytest.approx(0.75 * (scores[0, 2] - scores[1, 3]), abs=1e-4) and abs(gain) > 1e-3


@pytest.mark.parametrize("decoder", ["viterbi", "minimum-risk"])
def test_trees_have_labels_and_do_not_depend_on_their_batch(folder, decoder):
    parser, sentences = vidgram.load(folder), [*TEXT[:8], ["one"], [], [*WORDS] * 12]
    trees = parser.parse(sentences, decoder)
    assert trees == [parser.parse([words], decoder)[0] for words in sentences]
    assert len(trees[-1].spans) == 107 and {span.label[0] for span in trees[-1].spans} == {"N"}


def test_spacy_and_an_ensemble_parse_with_the_encoder(folder):
    trees = vidgram.load(folder).parse(TEXT)
    assert vidgram.load([folder, folder]).parse(TEXT) == trees
    nlp = spacy.blank("en")
    nlp.add_pipe("vidgram", config={"grammar": str(folder)})
    for doc, tree in zip(nlp.pipe(map(" ".join, TEXT)), trees, strict=True):
        assert [(span.start, span.end, span.label_) for span in doc.spans["constituents"]] == list(tree.spans)


def test_the_encoder_draws_the_grammar_towards_its_trees(folder, plain):
    taught = vidgram.load(folder)
    scores, taught.encoder = taught.encoder.span_scores(TEXT, "en"), None
    votes = [tuple(heaviest_tree(tree_marginals(table.astype(float))).T) for table in scores]

    def agreement(parser):
        return sum(table[vote].sum() for table, vote in zip(parser.span_marginals(TEXT), votes, strict=True))

    assert agreement(taught) > 1.2 * agreement(plain)


def test_without_sentences_the_grammar_is_that_of_auto(tmp_path, encoder, plain):
    torch.testing.assert_close(train(tmp_path, encoder, sentences=0).grammar.state_dict(), plain.grammar.state_dict())


def test_a_seed_decides_the_run_and_other_weights_make_another(tmp_path, folder, encoder):
    own = shutil.copytree(encoder, tmp_path / "encoder")
    train(tmp_path / "again", own)
    assert (tmp_path / "again/grammar.safetensors").read_bytes() == (folder / "grammar.safetensors").read_bytes()
    write_text_encoder(own, positions=32)
    with pytest.raises(InputError, match="another finished grammar"):
        train(tmp_path / "again", own)


def test_training_can_go_on_from_such_a_grammar(tmp_path, folder):
    assert train(tmp_path, start_from=folder).encoder is None
    assert "probe" not in json.loads((tmp_path / "grammar.json").read_text())


def test_bad_settings_are_named_before_any_training(tmp_path, encoder):
    with pytest.raises(InputError, match="has 3 layers"):
        train(tmp_path, encoder, layers=[2, 4])
    with pytest.raises(InputError, match="does not exist"):
        train(tmp_path, tmp_path / "absent")
    assert not list(tmp_path.glob("*.safetensors"))
    with pytest.raises(InputError, match="family factored"):
        TrainingSettings.check({"recipe": "pretrained", "grammar": {"family": "compound"}})


def test_the_default_encoder_follows_the_language():
    probe = TrainingSettings.check({"recipe": "pretrained"}).probe
    assert [probe.encoder_for(code).partition("/")[2] for code in ("en", "tr")] == ["roberta-base", "xlm-roberta-base"]


def test_generated_sentences_have_the_grammars_words_and_no_placeholders():
    parser = vidgram.load("en")
    words = [word for sentence in generate(parser, 300, np.random.default_rng(0)) for word in sentence]
    assert all(parser.knows(word) and not word.startswith("<") for word in words)
    assert 0.03 < words.count("the") / len(words) < 0.08


@pytest.mark.slow
def test_roberta_finds_phrases_in_words_that_the_grammar_never_saw(tmp_path):
    parser = vidgram.train(
        TEXT, tmp_path, language="en", recipe="pretrained", probe={"sentences": 0, "weight": 5}, **SMALL
    )
    (tree,) = parser.parse([["the", "old", "man", "opened", "a", "small", "box"]])
    assert {(0, 3), (3, 7), (4, 7)} <= {span[:2] for span in tree.spans}
