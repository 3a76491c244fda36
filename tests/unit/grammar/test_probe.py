"""An encoder's attention between words, and the probe that scores spans by it."""

import itertools
import pickle
from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers
from torch.testing import assert_close

from tests.miniature_weights import build_weights, write_text_encoder
from vidgram.base.errors import InputError
from vidgram.evaluation.trees import Span, Tree
from vidgram.grammar.decode import heaviest_tree
from vidgram.grammar.probe import Probe, _masses, attention_of
from vidgram.neural.attention import AttentionReader, TextEncoder
from vidgram.neural.hardware import choose
from vidgram.recipes.pretrained import fit_probe
from vidgram.text.tokens import as_written

CPU = choose("cpu", "float32")


@pytest.fixture(scope="module")
def bert(tmp_path_factory):
    return write_text_encoder(tmp_path_factory.mktemp("bert"), positions=14)


@pytest.fixture
def floats(monkeypatch):
    monkeypatch.setattr("vidgram.neural.attention.has_integer_products", lambda device: False)


def attention(encoder, *sentences):
    return attention_of(AttentionReader(encoder, CPU), [sentence.split() for sentence in sentences], "en")


def by_transformers(folder, tokens):
    """(query, key, head) for the layers 2 and 3."""
    model = transformers.AutoModel.from_pretrained(folder, attn_implementation="eager").half().float()
    ids = transformers.AutoTokenizer.from_pretrained(folder).convert_tokens_to_ids(tokens.split())
    layers = model(torch.tensor([ids]), output_attentions=True).attentions
    return torch.cat(layers[1:], 1)[0].permute(1, 2, 0).detach()


def test_a_word_attends_as_its_tokens_do(bert, floats):
    tokens = by_transformers(bert, "[CLS] the o ##x moves .")
    words = [[1], [2, 3], [4]]
    expected = torch.stack([torch.stack([tokens[row][:, column].sum(1).mean(0) for column in words]) for row in words])
    found, _ = attention(TextEncoder.from_hub(bert, (2, 3)), "THE ox moves", "a red circle is here")
    assert_close(found, expected)


def test_integer_products_give_nearly_the_same_attention(bert):
    (found,) = attention(TextEncoder.from_hub(bert, (2, 3)), "the circle moves")
    assert_close(found, by_transformers(bert, "[CLS] the circle moves .")[1:4, 1:4], atol=0.05, rtol=0)


def test_a_sentence_longer_than_the_window_is_read_whole(bert, floats):
    words = ["the", "red", "circle", "moves", "and", "a", "square", "is"] * 5
    (found,) = attention(TextEncoder.from_hub(bert, (2, 3)), " ".join(words))
    assert (found.diagonal(1) > 0).all() and (found.diagonal(-1) > 0).all() and (found.sum(1) <= 1).all()
    assert_close(found[0, :11], by_transformers(bert, " ".join(["[CLS]", *words[:11]]))[1, 1:])
    assert_close(found[-1, -10:], by_transformers(bert, " ".join(["[CLS]", *words[-10:], "."]))[-2, 1:-1])


@pytest.mark.parametrize("word", ["", "[SEP]", "\ud800", "x" * 100_000, "洋葱"], ids=range(5))
def test_any_word_can_be_read(bert, word):
    (found,) = attention_of(AttentionReader(TextEncoder.from_hub(bert), CPU), [[word, "the", word]], "en")
    assert found.shape[:2] == (3, 3) and Probe(found.shape[2])(found[None]).isfinite().all()


def test_a_reader_that_has_worked_can_be_pickled(bert):
    reader, sentences = AttentionReader(TextEncoder.from_hub(bert), CPU), [["the", "circle"]]
    expected = attention_of(reader, sentences, "en")
    assert_close(attention_of(pickle.loads(pickle.dumps(reader)), sentences, "en"), expected)


def test_of_two_towers_that_for_text_is_read_and_other_models_are_refused(tmp_path):
    build_weights(tmp_path)
    (found,) = attention(TextEncoder.from_hub(str(tmp_path / "weights/tiny-clip")), "a red circle")
    assert (found[0, 1:] == 0).all() and (found[2] > 0).all()
    for name in ("tiny-vit", "tiny-whisper"):
        with pytest.raises(InputError, match="no model of text"):
            TextEncoder.from_hub(str(tmp_path / "weights" / name))


def test_a_stored_encoder_chooses_no_code(bert):
    encoder = TextEncoder.from_hub(bert)
    with pytest.raises(InputError, match="no model pipeline"):
        attention(replace(encoder, architecture="pipeline"), "the circle")
    kernels = dict.fromkeys(["attn_implementation", "_attn_implementation_internal", "experts_implementation"], "a/b")
    asking = replace(encoder, config=encoder.config | kernels | {"quantization_config": {"quant_method": "awq"}})
    assert_close(attention(asking, "the circle"), attention(encoder, "the circle"))


def test_sentences_are_written_as_their_language_writes_them():
    assert as_written(["ISTANBUL", "Irmak"], "tr") == ["Istanbul", " \u0131rmak", "."]
    assert "".join(as_written(["私", "は", "new", "york", "へ"], "ja")) == "私はnew yorkへ。"


def test_the_masses_of_links_equal_plain_sums():
    torch.manual_seed(0)
    logits, (starts, ends) = torch.randn(1, 5, 5, 1), torch.triu_indices(6, 6, 2)
    links = logits[0, ..., 0].exp().fill_diagonal_(0)
    links /= links.sum(1, keepdim=True)
    found = torch.cat(_masses(logits, starts, ends), 2)[0].exp() - 0.02
    for masses, i, j in zip(found, starts, ends, strict=True):
        blocks = links[i:j, :i], links[i:j, j:], links[:i, i:j], links[j:, i:j], links[i:j, i:j] / (j - i)
        assert_close(masses, torch.stack([block.sum() for block in blocks]))


def test_a_mirrored_sentence_gets_the_mirrored_scores():
    torch.manual_seed(0)
    probe, maps = Probe(3), torch.rand(1, 6, 6, 3)
    scores, mirrored = probe(maps)[0], probe(maps.flip(1, 2))[0]
    for start, end in itertools.combinations(range(7), 2):
        assert_close(scores[start, end], mirrored[6 - end, 6 - start])


def test_a_probe_finds_the_head_that_knows_the_trees():
    random = np.random.default_rng(0)
    trees = [heaviest_tree(random.random((length + 1,) * 2)) for length in random.integers(5, 8, 1600)]
    maps = []
    for spans in trees:
        heads = random.random((len(spans) + 1, len(spans) + 1, 4), np.float32)
        heads[..., 2] = 1
        for start, end in spans:
            heads[start:end, start:end, 2] *= 2
        maps.append(torch.from_numpy(heads / heads.sum(1, keepdims=True)))
    taught = [Tree(("w",) * (len(spans) + 1), tuple(Span(*span) for span in spans.tolist())) for spans in trees]
    probe = fit_probe(maps[100:], taught[100:], random).requires_grad_(False)
    found = [heaviest_tree(probe(heads[None])[0].numpy()) for heads in maps[:100]]
    assert sum(map(np.array_equal, found, trees)) > 80
