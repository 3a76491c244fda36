import numpy as np
import pytest
import torch
import transformers
from torch.testing import assert_close

from tests.models import WORDS, random_dataset
from vidgram.base.errors import InputError
from vidgram.matching.phrases import PhraseCache, TextTower, encode_phrases
from vidgram.neural.hardware import choose


@pytest.fixture
def tower(tmp_path):
    torch.manual_seed(0)
    names = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS]
    transformers.BertTokenizer(vocab={name: index for index, name in enumerate(names)}).save_pretrained(tmp_path)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 2, "num_hidden_layers": 1}
    config = transformers.BertConfig(vocab_size=len(names), initializer_range=1.0, **sizes)
    transformers.BertModel(config).save_pretrained(tmp_path)
    return TextTower(str(tmp_path), choose("cpu", "float32"))


def test_the_table_spares_the_tower_and_gives_what_it_gives(tower, tmp_path):
    dataset = random_dataset(tmp_path / "dataset")
    encode_phrases(dataset, tower, tmp_path / "table")
    first = dataset.offsets[np.diff(dataset.offsets).argmax()]
    spans = [dataset.tokens[first : first + width] for width in (2, 3, 4, 5)]
    alone = torch.cat([PhraseCache(tower, dataset.words, None).look_up([span]) for span in spans])
    read = []
    tower.model.register_forward_hook(lambda _, inputs, __: read.append(inputs[0].shape))

    assert_close(PhraseCache(tower, dataset.words, tmp_path / "table").look_up(spans), alone, atol=2e-3, rtol=0)
    assert read == [(2, 7)]
    assert torch.pdist(alone).min() > 0.01
    with pytest.raises(InputError, match="another corpus"):
        PhraseCache(tower, dataset.words[::-1], tmp_path / "table")


@pytest.mark.slow
def test_the_xclip_tower_and_its_projection_give_the_models_own_text_features():
    name, texts = "microsoft/xclip-base-patch32", ["a dog", "slices an onion on a board"]
    tower = TextTower(name, choose("cpu", "float32"))
    with torch.no_grad():
        inputs = tower.tokenizer(texts, padding=True, return_tensors="pt")
        own = transformers.XCLIPModel.from_pretrained(name).get_text_features(**inputs).pooler_output
    assert_close(torch.from_numpy(tower.encode(texts)).float() @ tower.projection.T, own, atol=0.01, rtol=0)
