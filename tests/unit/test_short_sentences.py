"""From a few sentences to trees, with every model and decoder."""

import nltk
import numpy as np
import pytest

import vidgram
from tests.models import MODELS, SMALL, SMALL_MATCHING, RandomClips
from vidgram.datasets.dataset import Dataset, build_dataset, read_summary
from vidgram.neural.compute import ComputeSettings
from vidgram.recipes.run import train
from vidgram.recipes.settings import TrainingSettings
from vidgram.recipes.task import Task
from vidgram.text.sentences import Sentence

SHORT, LONG = ["cut", "the", "bread"], ["put", "the", "bread", "on", "the", "plate", "with", "the", "salt"]


@pytest.fixture(scope="module", params=MODELS)
def trained(request, tmp_path_factory):
    folder, matcher = tmp_path_factory.mktemp("run"), MODELS[request.param]
    texts = [["salt"], ["add", "the", "salt", "now"], SHORT]
    build_dataset([Sentence(str(n), "v", None, None, tuple(words)) for n, words in enumerate(texts)], folder / "data")
    settings = TrainingSettings(grammar=SMALL, matching=SMALL_MATCHING)
    clips = [RandomClips(2, 4)] if matcher else []
    train(
        Task(Dataset(folder / "data"), settings, ComputeSettings(device="cpu"), 0, matcher=matcher, clips=clips), folder
    )
    return vidgram.load(folder, device="cpu", precision="float32"), read_summary(folder / "data")


@pytest.mark.parametrize("decoder", ["viterbi", "minimum-risk"])
def test_every_model_and_decoder_gives_a_labelled_tree(trained, decoder):
    tree = nltk.Tree.fromstring(trained[0].parse([SHORT], decoder)[0].brackets())
    assert tree.leaves() == SHORT
    assert sorted(node.label()[0] for node in tree.subtrees()) == list("NNTTT")


def test_a_one_word_sentence_is_counted_in_training_and_a_leaf_in_parsing(trained):
    parser, summary = trained
    assert summary["dropped"] == {"with fewer than 2 words": 1}
    assert all(weight.isfinite().all() for weight in parser.grammar.parameters())
    assert parser.parse([["salt"], LONG])[0].brackets() == "(X (X salt))"


def test_a_longer_neighbour_changes_no_likelihood_marginal_or_tree(trained):
    parser, _ = trained
    assert parser.parse([SHORT, LONG])[0] == parser.parse([SHORT])[0]
    assert parser.log_probabilities([SHORT, LONG])[0] == pytest.approx(parser.log_probabilities([SHORT])[0], abs=1e-4)
    batched, alone = parser.span_marginals([SHORT, LONG])[0], parser.span_marginals([SHORT])[0]
    np.testing.assert_allclose(batched, alone, atol=1e-5)
    assert batched.sum() == pytest.approx(2, abs=1e-5)
