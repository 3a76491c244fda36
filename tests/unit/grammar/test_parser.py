import math

import nltk
import pytest
import torch

import vidgram
from tests.models import WORDS, small_grammar
from vidgram.corpus.vocabulary import Vocabulary
from vidgram.errors import InputError
from vidgram.grammar import plain
from vidgram.grammar.parser import MAX_WORDS
from vidgram.grammar.saved import save_grammar

DECODERS = pytest.mark.parametrize("decoder", ["viterbi", "minimum-risk"])


@pytest.fixture
def folder(tmp_path):
    save_grammar(tmp_path, small_grammar().float(), Vocabulary(WORDS), "en")
    return tmp_path


@pytest.fixture
def parser(folder):
    return vidgram.load(folder, device="cpu", precision="float32")


@DECODERS
def test_a_tree_is_binary_and_does_not_depend_on_its_batch(parser, decoder):
    sentences = [WORDS[3:6], WORDS[:9], ["w1", "never-seen"], WORDS[3:6]]
    trees = parser.parse(sentences, decoder)
    assert trees == [parser.parse([words], decoder)[0] for words in sentences]
    for words, tree in zip(sentences, trees, strict=True):
        read = nltk.Tree.fromstring(tree.brackets())
        assert read.leaves() == words
        assert [len(node) for node in read.subtrees(lambda node: node.height() > 2)] == [2] * (len(words) - 1)


@DECODERS
def test_sentences_without_a_derivation_keep_their_place(parser, decoder, caplog):
    sentences = [[], ["w1"], ["w1"] * (MAX_WORDS + 1), ["w1", "w2"]]
    trees = parser.parse(sentences, decoder)
    assert [(list(tree.words), len(tree.spans)) for tree in trees] == list(zip(sentences, [0, 0, 0, 1], strict=True))
    assert "Sentence 3 is not parsed" in caplog.text


def test_a_diverged_grammar_gives_an_error_and_no_trees(parser):
    parser.grammar.binary.bias[0] = math.nan
    with pytest.raises(InputError, match="not finite"):
        parser.parse([WORDS[:4]])


def test_repeated_sentences_are_parsed_once(parser):
    batches = []
    parser.grammar.posterior.register_forward_hook(lambda _, inputs, __: batches.append(len(inputs[0])))
    trees = parser.parse([["w1", "w2"]] * 100 + [["w1", "okra"], ["w1", "kale"]])
    assert (batches, trees[-1].words) == ([2], ("w1", "kale"))


def test_log_probabilities_equal_the_plain_bound(parser):
    words, lengths = torch.tensor([[4, 7, 1]]), torch.tensor([3])
    posterior = plain.posterior(parser.grammar, words, lengths)
    bound = plain.log_likelihood(parser.grammar, words, lengths, posterior.mean) - posterior.kl()
    assert parser.log_probabilities([["w4", "w7", "w1"], ["w4"]]) == pytest.approx([bound.item(), -math.inf])


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("grammar.safetensors", lambda data: data[:-9], "is damaged"),
        ("grammar.json", lambda data: data[:-9], "is damaged"),
        ("grammar.json", lambda data: data.replace(b'"version": 1', b'"version": 9'), "format version 9"),
    ],
)
def test_a_damaged_or_newer_grammar_is_refused(folder, name, damage, message):
    (folder / name).write_bytes(damage((folder / name).read_bytes()))
    with pytest.raises(InputError, match=message):
        vidgram.load(folder)
