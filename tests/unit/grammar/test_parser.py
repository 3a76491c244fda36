import math
from collections import Counter

import nltk
import numpy as np
import pytest
import spacy
import torch

import vidgram
from benchmarks import plain_grammar as plain
from tests.models import SMALL, WORDS, small_grammar
from vidgram.base.errors import InputError
from vidgram.evaluation.baselines import baseline_trees
from vidgram.evaluation.trees import MAX_PARSED_WORDS
from vidgram.grammar.compound import CompoundPCFG
from vidgram.grammar.family import new_grammar
from vidgram.grammar.parser import Parser
from vidgram.grammar.saved import save_grammar
from vidgram.grammar.settings import FAMILIES
from vidgram.neural.hardware import choose
from vidgram.text.vocabulary import Vocabulary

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
    sentences = [[], ["w1"], ["w1"] * (MAX_PARSED_WORDS + 1), ["w1", "w2"]]
    trees = parser.parse(sentences, decoder)
    assert [(list(tree.words), len(tree.spans)) for tree in trees] == list(zip(sentences, [0, 0, 0, 1], strict=True))
    assert "Sentence 3 is not parsed" in caplog.text


@pytest.mark.parametrize("method", ["parse", "log_probabilities", "span_marginals"])
def test_generators_give_what_lists_give(parser, method):
    sentences, call = [WORDS[:4], [], WORDS[2:9]], getattr(parser, method)
    expected = call(sentences)
    assert len(expected) == 3
    np.testing.assert_equal(call(words for words in sentences), expected)
    np.testing.assert_equal(call(iter(words) for words in sentences), expected)
    for wrong in "w1 w2", iter(["w1 w2"]), [[1, 2]], [None]:
        with pytest.raises(InputError, match="each a list of words"):
            call(wrong)


def test_a_treebanks_spelling_finds_the_tokenizers_words():
    known = ["\u0131s\u0131", "ilk", "'s"]
    parser = Parser(small_grammar().float(), Vocabulary([*WORDS[:-3], *known]), "tr", choose("cpu", "float32"))
    written, tokenized, unknown = parser.log_probabilities([["ISI", "\u0130lk", "\u2019s"], known, ["?"] * 3])
    assert written == tokenized != unknown


def test_a_diverged_grammar_gives_an_error_and_no_trees(parser):
    parser.grammar.binary.bias[0] = math.nan
    with pytest.raises(InputError, match="not finite"):
        parser.parse([WORDS[:4]])


def test_repeated_sentences_are_parsed_once(parser):
    batches = []
    parser.grammar.posterior.register_forward_hook(lambda _, inputs, __: batches.append(len(inputs[0].words)))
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


def test_whoever_may_read_a_grammars_words_may_read_its_weights(folder):
    assert (folder / "grammar.safetensors").stat().st_mode == (folder / "grammar.json").stat().st_mode


def test_span_marginals_equal_the_plain_version(parser):
    words, lengths = torch.tensor([[4, 7, 1, 9, 2]]), torch.tensor([5])
    probes = torch.zeros(1, 6, 6, 4, requires_grad=True)
    z = plain.posterior(parser.grammar, words, lengths).mean
    plain.log_likelihood(parser.grammar, words, lengths, z, probes).backward()
    _, found, flat = parser.span_marginals([WORDS[:9], ["w4", "w7", "w1", "w9", "w2"], ["w1"]])
    assert found == pytest.approx(probes.grad[0].sum(2).numpy(), abs=1e-5)
    assert flat.tolist() == [[0, 0], [0, 0]]


@pytest.mark.parametrize(("bonus", "side"), [(9, "right"), (-9, "left")])
def test_a_large_edge_bonus_gives_the_one_sided_tree(parser, bonus, side):
    (tree,), (expected,) = (
        parser.parse([WORDS[:8]], "minimum-risk", right_edge_bonus=bonus),
        baseline_trees(side, [WORDS[:8]]),
    )
    assert {span[:2] for span in tree.spans} == {span[:2] for span in expected.spans}
    with pytest.raises(InputError, match="needs the decoder minimum-risk"):
        parser.parse([WORDS[:8]], right_edge_bonus=bonus)


@pytest.mark.parametrize("given", ["w1 w2", ["w1", "w2"]])
def test_a_string_is_not_taken_for_a_list_of_letters(parser, given):
    with pytest.raises(InputError, match="each a list of words"):
        parser.parse(given)


def hand_set(children):
    """N0 expands to the symbols `children`. T0, symbol 1, says `a` and T1, symbol 2, says `b`."""
    sizes = {"nonterminals": 1, "preterminals": 2, "symbol_size": 2, "latent_size": 0}
    grammar = CompoundPCFG(3, SMALL.model_copy(update=sizes)).requires_grad_(False)
    for parameter in grammar.parameters():
        parameter.zero_()
    grammar.binary.bias.view(3, 3)[children] = 50
    grammar.symbol["preterminal"] += torch.eye(2)
    grammar.emission.input.weight += torch.eye(2)
    grammar.emission.output.weight[1:] = 50 * torch.eye(2)
    return Parser(grammar, Vocabulary(["<unknown>", "a", "b"]), "en", choose("cpu", "float32"))


def test_case_23_a_grammar_of_one_string_says_it_and_a_recursive_one_is_capped():
    assert {tree.brackets() for tree in hand_set((1, 2)).sample(20, max_words=2)} == {"(N0 (T0 a) (T1 b))"}
    with pytest.raises(InputError, match="3 words or fewer"):
        hand_set((1, 0)).sample(max_words=3)


@pytest.mark.parametrize("family", FAMILIES)
def test_samples_come_as_often_as_their_probabilities_say(family):
    torch.manual_seed(2)
    sizes = {"family": family, "latent_size": 0, "nonterminals": 2}
    grammar = new_grammar(2, SMALL.model_copy(update=sizes)).requires_grad_(False)
    parser = Parser(grammar, Vocabulary(["a", "b"]), "en", choose("cpu", "float32"))
    trees = parser.sample(2000, seed=0, max_words=3)
    counts = Counter(tree.words for tree in trees)
    odds = np.exp(parser.log_probabilities(list(counts)))
    assert len(counts) == 12
    assert np.array(list(counts.values())) / 2000 == pytest.approx(odds / odds.sum(), abs=0.025)
    assert trees[:5] == parser.sample(5, seed=0, max_words=3)
    assert all(nltk.Tree.fromstring(tree.brackets()).leaves() == list(tree.words) for tree in trees[:50])


def test_the_spacy_component_puts_each_sentences_phrases_on_the_doc(folder, tmp_path):
    pipeline = spacy.blank("en")
    pipeline.add_pipe("sentencizer")
    pipeline.add_pipe("vidgram", config={"grammar": str(folder)})
    pipeline.to_disk(tmp_path / "pipeline")
    doc, empty = spacy.load(tmp_path / "pipeline").pipe(["W1, w2 w3! Yes. (w4 w5)", ""])
    first, second = vidgram.load(folder).parse([["w1", "w2", "w3"], ["w4", "w5"]])
    inner = {(0, 2): "W1, w2", (1, 3): "w2 w3"}[first.spans[1][:2]]
    expected = zip(["W1, w2 w3", inner, "w4 w5"], [span.label for span in first.spans + second.spans], strict=True)
    assert [(span.text, span.label_) for span in doc.spans["constituents"]] == list(expected)
    assert not empty.spans["constituents"]
