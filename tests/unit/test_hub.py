"""Each user of Hugging Face models gets the checkpoint's own weights, or a refusal."""

import json

import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

from vidgram.base.errors import InputError
from vidgram.grammar.language_model import SentenceEmbedder
from vidgram.matching.phrases import TextTower
from vidgram.neural.hardware import choose
from vidgram.neural.hub import load_network, load_preprocessor

WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "chop", "onions"]
QUERY = "encoder.layer.0.attention.self.query.weight"
USERS = {
    "plain": lambda name: load_network(name, transformers.AutoModel, "a model", unused=["pooler"]),
    "text tower": lambda name: TextTower(name, choose("cpu", "float32")).model,
    "language model": lambda name: SentenceEmbedder(name, choose("cpu", "float32")).model,
}


@pytest.fixture
def bert(tmp_path):
    """Without a pooler, as a masked language model is published."""
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = transformers.BertConfig(**sizes, vocab_size=len(WORDS))
    transformers.BertModel(config, add_pooling_layer=False).save_pretrained(tmp_path)
    transformers.BertTokenizer(vocab={word: id for id, word in enumerate(WORDS)}).save_pretrained(tmp_path)
    return tmp_path


def rewrite(folder, **changes):
    weights = load_file(folder / "model.safetensors") | changes
    kept = {key: weight.clone() for key, weight in weights.items() if weight is not None}
    save_file(kept, folder / "model.safetensors", {"format": "pt"})


@pytest.mark.parametrize("load", USERS.values(), ids=USERS)
def test_only_unused_weights_may_be_absent(bert, load):
    assert torch.equal(load(str(bert)).state_dict()[QUERY], load_file(bert / "model.safetensors")[QUERY])
    rewrite(bert, **{QUERY: torch.zeros(3, 3)})
    with pytest.raises(InputError, match=f"wrong shape .* {QUERY}"):
        load(str(bert))
    rewrite(bert, **{QUERY: None})
    with pytest.raises(InputError, match=f"lacks weights .* {QUERY}"):
        load(str(bert))


def test_a_model_that_lacks_its_head_is_refused(bert):
    classifier = transformers.AutoModelForTokenClassification
    with pytest.raises(InputError, match=r"as a punctuator: it lacks weights .* classifier\.bias"):
        load_network(str(bert), classifier, "a punctuator")


def test_a_tokenizer_without_its_files_is_refused(bert):
    assert load_preprocessor(str(bert), transformers.AutoTokenizer, "a model").tokenize("chop onions") == WORDS[-2:]
    for file in [*bert.glob("tokenizer*"), *bert.glob("vocab*")]:
        file.unlink()
    with pytest.raises(InputError, match="cannot be loaded as a model"):
        load_preprocessor(str(bert), transformers.AutoTokenizer, "a model")


@pytest.mark.parametrize("load", USERS.values(), ids=USERS)
def test_a_models_own_code_is_never_run(bert, load, monkeypatch):
    monkeypatch.setattr("builtins.input", lambda _: "y")
    (bert / "own.py").write_text(f"open({str(bert / 'ran')!r}, 'w')")
    own = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config", "AutoModel": "own.Model"}}
    (bert / "config.json").write_text(json.dumps(own))
    with pytest.raises(InputError, match="custom code"):
        load(str(bert))
    assert not (bert / "ran").exists()


def test_damaged_and_absent_files_are_named(bert):
    (bert / "model.safetensors").write_bytes((bert / "model.safetensors").read_bytes()[:-9])
    with pytest.raises(InputError, match="cannot be loaded as a model"):
        USERS["plain"](str(bert))
    with pytest.raises(InputError, match="folder does not exist"):
        USERS["plain"](str(bert / "absent"))
