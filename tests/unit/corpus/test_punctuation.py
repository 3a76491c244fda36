import random
import string
from types import SimpleNamespace

import pytest
import tokenizers
import torch
import transformers
from safetensors.torch import load_file, save_file

from vidgram.base.errors import InputError
from vidgram.harvest.run import harvest
from vidgram.punctuators.classifier import Punctuator, end_labels
from vidgram.subtitles.settings import HarvestSettings
from vidgram.text.sentences import read_sentences

LIMIT = 32
PIECES = [
    "[PAD]",
    "[UNK]",
    "[CLS]",
    "[SEP]",
    *string.ascii_lowercase,
    *(f"##{c}" for c in string.ascii_lowercase),
]


def letter_tokenizer():
    backend = tokenizers.Tokenizer(tokenizers.models.WordPiece({piece: at for at, piece in enumerate(PIECES)}))
    backend.normalizer = tokenizers.normalizers.BertNormalizer()
    backend.post_processor = tokenizers.processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    return transformers.PreTrainedTokenizerFast(tokenizer_object=backend, pad_token="[PAD]", unk_token="[UNK]")


def letter_config():
    return transformers.BertConfig(
        vocab_size=len(PIECES),
        hidden_size=8,
        num_hidden_layers=2,
        num_attention_heads=1,
        intermediate_size=8,
        max_position_embeddings=LIMIT,
        id2label={0: "O", 1: "PERIOD"},
    )


def save(model, folder):
    model.save_pretrained(folder)
    letter_tokenizer().save_pretrained(folder)
    return str(folder)


class EndsAtZ(torch.nn.Module):
    config = letter_config()

    def forward(self, input_ids, attention_mask):
        assert input_ids.shape[1] <= LIMIT
        ends = torch.isin(input_ids, torch.tensor([PIECES.index("z"), PIECES.index("##z")]))
        return SimpleNamespace(logits=torch.stack([~ends, ends], -1).float())


@pytest.fixture(scope="module")
def silent(tmp_path_factory):
    """A punctuator that reads a subword for each letter, and adds no mark."""
    model = transformers.BertForTokenClassification(letter_config())
    model.classifier.bias.data = torch.tensor([50.0, -50.0])
    return save(model, tmp_path_factory.mktemp("silent"))


@pytest.mark.parametrize(("subword", "letter"), [("first", 0), ("last", -1)])
def test_labels_return_to_their_words(subword, letter):
    rng = random.Random(0)
    texts = [["".join(rng.choices("abz", k=rng.choice([1, 3, 70]))) for _ in range(n)] for n in (1, 300, 7)]
    texts[1][5] = "\u200b"  # The tokenizer drops it.
    punctuator = Punctuator(EndsAtZ(), letter_tokenizer(), HarvestSettings(labelled_subword=subword))
    assert punctuator.sentence_ends(texts) == [[word[letter] == "z" for word in text] for text in texts]


@pytest.mark.parametrize(
    ("labels", "ends"),
    [
        ("0 . , ? - :", [1, 3]),
        ("OU OO .O !O ,O .U", [2, 3, 5]),
        ("O I-COMMA I-PERIOD QUESTION_MARK", [2, 3]),
    ],
)
def test_published_label_sets(labels, ends):
    assert end_labels(dict(enumerate(labels.split()))) == ends


def test_other_labels_must_be_named():
    labels = {0: "LABEL_0", 1: "LABEL_1"}
    assert end_labels(labels, ["LABEL_1"]) == [1]
    for named in ([], ["LABEL_1", "LABEL_2"]):
        with pytest.raises(InputError, match=r"LABEL_0.*sentence_end_labels"):
            end_labels(labels, named)


@pytest.mark.parametrize("words", [["doenjang"] * 600, ["now", "we", "rest"]])
def test_no_word_is_lost_without_a_last_mark(silent, tmp_path, words):
    (tmp_path / "v.srt").write_text(f"1\n00:00:01,000 --> 00:05:00,000\n{' '.join(words)}\n")
    report = harvest([tmp_path], tmp_path / "out.jsonl", HarvestSettings(max_words=600), punctuator=silent)
    (sentence,) = read_sentences(tmp_path / "out.jsonl")
    assert (sentence.start, sentence.end, list(sentence.words)) == (1, 300, words)
    assert report.punctuator["name"] == silent
    assert report.punctuator["version"].startswith("sha256:")


def test_a_model_without_a_trained_head_is_refused(tmp_path):
    encoder = save(transformers.BertModel(letter_config()), tmp_path / "encoder")
    for name, message in [
        (encoder, "lacks weights"),
        (tmp_path, "cannot be loaded"),
        (tmp_path / "no", "not exist"),
    ]:
        with pytest.raises(InputError, match=message):
            Punctuator.load(str(name), HarvestSettings())


def test_a_checkpoint_that_lacks_a_weight_is_refused(tmp_path):
    folder = save(transformers.BertForTokenClassification(letter_config()), tmp_path)
    weights = load_file(tmp_path / "model.safetensors")
    del weights["bert.encoder.layer.1.output.dense.weight"]
    save_file({name: weight.clone() for name, weight in weights.items()}, tmp_path / "model.safetensors")
    with pytest.raises(InputError, match=r"lacks weights.*layer\.1"):
        Punctuator.load(folder, HarvestSettings())
