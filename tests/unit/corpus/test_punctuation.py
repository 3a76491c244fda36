import json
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
from vidgram.punctuators.train_classifier import train_punctuator
from vidgram.subtitles.settings import HarvestSettings, PunctuatorTraining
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


def toy_sentence(rng):
    def thing():
        return f"the {rng.choice(['', 'red ', 'big '])}{rng.choice(['ball', 'box', 'star'])}"

    return f"{thing()} " + rng.choice(["spins", "falls", f"hits {thing()}", f"follows {thing()}"])


@pytest.fixture(scope="module")
def transcripts(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("transcripts"), random.Random(0)
    for video in range(20):
        (folder / f"{video}.txt").write_text(" ".join(f"{toy_sentence(rng)}." for _ in range(20)))
    return folder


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


def test_a_punctuator_from_scratch_splits_new_text(transcripts, tmp_path):
    training = PunctuatorTraining(steps=80, window=16, width=32, held_out=0.2)
    scores = train_punctuator([transcripts], tmp_path / "model", HarvestSettings(), training)
    assert (scores["kind"], scores["held_out_videos"], scores["training_videos"]) == (
        "trained from scratch",
        4,
        16,
    )
    assert json.loads((tmp_path / "model/scores.json").read_text())["f1"] == scores["f1"] > 95
    rng = random.Random(1)
    sentences = [toy_sentence(rng) for _ in range(30)]
    (tmp_path / "v.txt").write_text(" ".join(sentences))
    output, model = tmp_path / "out.jsonl", str(tmp_path / "model")
    report = harvest([tmp_path / "v.txt"], output, HarvestSettings(), punctuator=model)
    assert [" ".join(sentence.words) for sentence in read_sentences(output)] == sentences
    assert report.punctuator["kind"] == "trained from scratch"


def test_fine_tuning_keeps_the_lowest_layers_and_follows_its_seed(transcripts, tmp_path):
    base = save(transformers.BertModel(letter_config()), tmp_path / "base")
    versions = []
    for name, seed in [("a", 0), ("b", 0), ("c", 1)]:
        training = PunctuatorTraining(base_model=base, layers=1, steps=2, window=16, words=500, seed=seed)
        train_punctuator([transcripts], tmp_path / name, HarvestSettings(), training)
        versions.append(Punctuator.load(str(tmp_path / name), HarvestSettings()).identity["version"])
    assert versions[0] == versions[1] != versions[2]
    assert json.loads((tmp_path / "a/config.json").read_text())["num_hidden_layers"] == 1


def test_training_needs_two_videos_and_a_new_folder(transcripts, tmp_path):
    with pytest.raises(InputError, match="two or more"):
        train_punctuator([transcripts / "0.txt"], tmp_path / "m", HarvestSettings(), PunctuatorTraining())
    with pytest.raises(InputError, match="already exists"):
        train_punctuator([transcripts], transcripts, HarvestSettings(), PunctuatorTraining())
