import shutil

import numpy as np
import pytest
import torch
import transformers

from vidgram.base.errors import InputError
from vidgram.base.files import read_record
from vidgram.video.encoders import SoundEncoder, load_encoder
from vidgram.video.experts.word_vectors import WordVectors
from vidgram.video.settings import EncoderSettings

PICTURE = "color=s=32x32:r=2:d=4"
TONE = ("-f", "lavfi", "-i", "aevalsrc=0.5*sin(2*PI*440*t):s=44100:d=2")


class Peak(SoundEncoder):
    def forward(self, clips):
        return 1 + clips[:, 4000:-4000].abs().amax(1, keepdim=True)


@pytest.fixture
def peak(monkeypatch):
    monkeypatch.setattr("vidgram.video.toy.Peak", Peak, raising=False)
    return EncoderSettings(kind="vidgram.video.toy:Peak")


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
def test_sound_stays_at_its_time(film, extract, peak, suffix):
    film(f"late.{suffix}", PICTURE, "-itsoffset", "1", *TONE)
    np.testing.assert_allclose(extract(peak=peak)["peak"].rows[:, 0], [1, 1.5, 1.5, 1], atol=0.05)


def test_sound_that_outlasts_the_picture_is_cut(film, extract, peak):
    film("long.mkv", PICTURE, "-f", "lavfi", "-i", "sine=d=20", "-c:a", "pcm_s16le")
    assert extract(peak=peak)["peak"].rows.shape == (4, 1)


def test_a_video_without_sound_is_counted(film, extract, peak, caplog):
    film("mute.mp4", PICTURE)
    film("tone.mp4", PICTURE, *TONE)
    stores = extract(peak=peak, colour=EncoderSettings(kind="toy-colour"))
    np.testing.assert_allclose(stores["peak"].rows[:, 0], [0, 0, 0, 0, 1.5, 1.5, 1, 1], atol=0.05)
    assert read_record(stores["peak"].path / "soundless.json", "soundless", 1) == {"videos": ["mute"]}
    assert "peak: 1 of 2 videos have no sound track" in caplog.text
    assert stores["colour"].rows.shape == (8, 64)


@torch.no_grad()
def test_audio_logits_equal_transformers_own(film, extract, miniature, tmp_path):
    samples = np.random.default_rng(0).integers(-9000, 9000, 4 * 16_000).astype("<i2")
    samples.tofile(raw := tmp_path / "noise.raw")
    film("v.mkv", PICTURE, "-f", "s16le", "-ar", "16000", "-i", str(raw), "-c:a", "copy")
    store = extract(audio=(entry := miniature("audio", frames=4)))["audio"]
    sound = samples / np.float32(2**15)
    inputs = transformers.ASTFeatureExtractor()(sound, sampling_rate=16_000, return_tensors="pt")
    expected = transformers.ASTForAudioClassification.from_pretrained(entry.weights)(**inputs).logits
    np.testing.assert_allclose(store.rows, expected, atol=1e-6)


def test_speech_gives_words_vectors_and_silence_gives_zeros(film, extract, miniature):
    film("v.mkv", PICTURE, *TONE, "-c:a", "pcm_s16le")
    rows = extract(speech=miniature("speech", frames=3))["speech"].rows
    assert rows.shape == (2, 300)
    assert rows.any(1).tolist() == [True, False]


@pytest.mark.parametrize(("name", "limit"), [("audio", "10.24"), ("speech", "30")])
def test_a_row_longer_than_the_model_hears_is_refused(miniature, name, limit):
    with pytest.raises(InputError, match=f"hears {limit} s at once"):
        load_encoder(miniature(name, frames=31))


@pytest.mark.parametrize(
    "text",
    [
        "cut 1 0\nonion 0 3\n",
        "\ufeffcut\t1\t0\r\n\r\nonion\t0\t3",
        "4 2\nCut 1 0 \nonion 0 3 \n. . . 7 7\nONION 9 9\n",
    ],
)
def test_word_vectors_in_their_usual_forms(tmp_path, text):
    (tmp_path / "vectors.txt").write_bytes(text.encode())
    words = WordVectors(tmp_path / "vectors.txt")
    assert words.mean("Cut the ONION, cut!").tolist() == pytest.approx([2 / 3, 1])
    assert words.mean("unheard of").tolist() == [0, 0]


@pytest.mark.parametrize(
    ("text", "message"),
    [("", "no word vectors"), ("My vectors\ncut 1 0", "line 1"), ("cut,1,0", "line 1"), ("cut 1 0\nonion 3", "line 2")],
)
def test_other_files_are_not_word_vectors(tmp_path, text, message):
    (tmp_path / "vectors.txt").write_text(text)
    with pytest.raises(InputError, match=message):
        WordVectors(tmp_path / "vectors.txt")


@pytest.mark.slow
def test_whisper_hears_what_the_captions_say(shared, folder, extract, tmp_path):
    shutil.copy(shared / "data/formats/perspective-video.mp4", folder)
    (tmp_path / "vectors.txt").write_text("keyboard 1 0\nonion 0 1\n")
    entry = EncoderSettings(
        kind="speech", weights="openai/whisper-tiny", vectors=str(tmp_path / "vectors.txt"), frames=30
    )
    assert extract(speech=entry)["speech"].rows[0].tolist() == [1, 0]
