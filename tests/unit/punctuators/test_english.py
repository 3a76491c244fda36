import json
import os
import random
import shutil
import socket
import subprocess
import sys
import zipfile

import numpy as np
import pytest
import torch
import transformers

from tests.media import srt
from tools.english_punctuator import corpora, finish_english
from tools.english_punctuator.__main__ import rebuild
from tools.english_punctuator.settings import SOURCES, ReaderTraining
from tools.sources import retrieved
from vidgram.base.errors import InputError
from vidgram.harvest.run import harvest, read_utterances
from vidgram.neural.hardware import choose
from vidgram.neural.integers import has_integer_products
from vidgram.punctuators.bert import Bert
from vidgram.punctuators.choice import ENGLISH
from vidgram.punctuators.english import EnglishPunctuator
from vidgram.punctuators.examples import COMMA, END, NOTHING
from vidgram.punctuators.reader import SPECIAL, Reader, subword_tokenizer
from vidgram.punctuators.timing import FEATURES
from vidgram.subtitles.settings import HarvestSettings
from vidgram.text.sentences import read_sentences

SPOKEN = [
    "today we are going to repair an old bicycle",
    "the first thing to check is the chain",
    "this one has been left in the rain for years",
    "do you see how much rust there is",
    "i'm going to clean it with a wire brush",
]


@pytest.fixture(scope="module")
def english():
    return EnglishPunctuator.load()


def test_english_is_split_by_default_and_with_no_network(tmp_path, monkeypatch):
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("The network was used."))
    words = " ".join(SPOKEN).split()
    cues = [(at / 3, (at + 7) / 3, " ".join(words[at : at + 7])) for at in range(0, len(words), 7)]
    (tmp_path / "timed.srt").write_text(srt(*cues))
    (tmp_path / "transcript.txt").write_text(" ".join(words).upper())
    report = harvest([tmp_path], tmp_path / "out.jsonl", HarvestSettings())
    found = [" ".join(sentence.words).replace(" '", "'") for sentence in read_sentences(tmp_path / "out.jsonl")]
    assert found == 2 * SPOKEN
    assert (report.punctuator["name"], report.kept["restored_videos"]) == ("vidgram's English punctuator", 2)


def test_a_pause_between_timed_words_ends_a_sentence(tmp_path):
    words = "we painted the fence on sunday we went to the lake".split()  # noqa: SIM905

    def first_sentence(pause_after):
        starts = np.cumsum([0, *(0.06 * (len(word) + 1) + 0.9 * (word == pause_after) for word in words)])
        rows = (f"v 1 {start:.2f} {0.06 * len(word):.2f} {word}\n" for start, word in zip(starts, words, strict=False))
        (tmp_path / "v.ctm").write_text("".join(rows))
        return next(read_utterances([tmp_path], HarvestSettings())).text

    assert first_sentence("fence") == "we painted the fence"
    assert first_sentence("sunday") == "we painted the fence on sunday"


def test_any_words_get_one_answer_each(english):
    rng = random.Random(0)
    odd = ["gochujang", "", "\u0301", "東京", "x" * 300, "[sep]", "1.5", "½", "don't"]
    for count in (1, 2, 150):
        read = english.reader.read(rng.choices(odd, k=count))
        assert torch.allclose(read.exp().sum(1), torch.ones(count))


def test_the_encoder_is_hugging_faces_bert():
    torch.manual_seed(0)
    shape = {"hidden_size": 12, "intermediate_size": 20, "num_attention_heads": 3, "num_hidden_layers": 2}
    config = transformers.BertConfig(vocab_size=9, max_position_embeddings=7, initializer_range=0.5, **shape)
    theirs, ours = transformers.BertModel(config, add_pooling_layer=False).eval(), Bert(9, 7, **shape)
    ours.load_state_dict(theirs.state_dict())
    ids = torch.randint(9, (2, 5))
    torch.testing.assert_close(ours(ids), theirs(ids).last_hidden_state)


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_the_fast_form_reads_as_the_plain_one_does(precision):
    words = " ".join(SPOKEN).split()
    plain = Reader.load(ENGLISH)
    expected = plain.read(words).exp()
    found = plain.for_reading(choose("cpu", precision)).read(words).exp()
    assert (found - expected).abs().max() < 0.05


@pytest.mark.skipif(not has_integer_products(torch.device("cpu")), reason="needs an x86 processor")
def test_integer_products_do_not_overflow_without_vnni():
    """The largest weights meet the largest inputs. oneDNN reads its limit once, so this needs a new process."""
    program = """
import torch
from vidgram.neural.integers import IntegerLinear
inputs = torch.ones(3, 64)
inputs[:, 0] = -1
print(*IntegerLinear(torch.ones(1, 64), torch.ones(1))(inputs).flatten().tolist())
"""
    limited = os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"}
    printed = subprocess.check_output([sys.executable, "-c", program], env=limited, text=True)
    assert list(map(float, printed.split())) == pytest.approx([63] * 3, abs=1e-3)


def test_the_weights_are_small_and_are_those_of_the_default_settings():
    assert sum(path.stat().st_size for path in ENGLISH.iterdir()) < 15_000_000
    assert json.loads((ENGLISH / "reader.json").read_text())["settings"] == ReaderTraining().model_dump()


def test_damaged_weights_are_refused(tmp_path):
    folder = shutil.copytree(ENGLISH, tmp_path / "copy")
    pieces = (folder / "vocabulary.txt").read_text().splitlines()
    (folder / "vocabulary.txt").write_text("\n".join([*pieces[:-2], pieces[-1], pieces[-2], ""]))
    with pytest.raises(InputError, match="damaged"):
        EnglishPunctuator.load(folder)


def test_prose_is_read_as_captions_would_have_it(tmp_path):
    lines = ["A_DT Heading_NN", *(f"Well_UH ,_, it_PRP is_VBZ n't_RB {number}_CD ._." for number in range(6))]
    with zipfile.ZipFile(tmp_path / "masc.zip", "w") as archive:
        archive.writestr("masc/written/one.txt", "\n".join(lines))
    (example,) = corpora.masc(tmp_path / "masc.zip")
    assert example.words == [word for number in range(6) for word in ("well", "it", "isn't", str(number))]
    assert example.labels.tolist() == [COMMA, NOTHING, NOTHING, END] * 6


def test_a_rebuild_learns_from_words_and_from_timing(tmp_path, monkeypatch):
    """Synthetic: `z` ends a sentence, and so does half of `y`, where only a pause shows it."""
    rng, pieces = random.Random(0), [*SPECIAL, *"abyz"]
    with (tmp_path / "examples.jsonl").open("w") as file:
        for part in ("training", "timing", "development", "held-out", "unseen"):
            for corpus in ("transcripts", "captions"):
                words = rng.choices("aaabbbyz", k=2000 if part == "training" else 600)
                pauses = [word == "y" and rng.random() < 0.5 for word in words]
                labels = [END if pause or word == "z" else NOTHING for word, pause in zip(words, pauses, strict=True)]
                timing = [[pause] * FEATURES for pause in pauses] if corpus == "captions" else None
                print(json.dumps([part, corpus, "v", words, labels, timing]), file=file)
    torch.manual_seed(0)
    shape = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 1, "num_hidden_layers": 2}
    transformers.BertModel(transformers.BertConfig(vocab_size=len(pieces), **shape)).save_pretrained(tmp_path / "base")
    backend = subword_tokenizer(pieces)
    transformers.PreTrainedTokenizerFast(tokenizer_object=backend).save_pretrained(tmp_path / "base")
    monkeypatch.setattr(finish_english, "_LISTENER_STEPS", 60)
    settings = ReaderTraining(base_model=str(tmp_path / "base"), layers=1, steps=120, batch_size=1)
    scores = rebuild({}, tmp_path, settings)
    assert 75 < scores["held_out"]["captions"]["f1"] < 92 < 98 < scores["held_out"]["captions, timed"]["f1"]
    assert EnglishPunctuator.load(tmp_path / "english-weights").thresholds == scores["thresholds"]


def test_a_rebuild_downloads_only_the_sources_that_it_lacks(tmp_path, monkeypatch):
    fetched = []
    monkeypatch.setattr("tools.sources.retrieve", lambda source, _: fetched.append(source.name))
    files = retrieved(tmp_path, SOURCES)
    assert sorted(fetched) == sorted(files) == sorted(SOURCES)
    files["masc"].parent.mkdir(parents=True, exist_ok=True)
    files["masc"].touch()
    fetched.clear()
    retrieved(tmp_path, SOURCES)
    assert set(SOURCES) - set(fetched) == {"masc"}
