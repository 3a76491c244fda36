import numpy as np
import pytest
import torch

from tests.media import srt
from tools.english_punctuator.corpora import aligned
from tools.english_punctuator.packing import pack
from vidgram.punctuators.examples import COMMA, END, NOTHING, UNKNOWN, Example, boundary_scores, labelled
from vidgram.punctuators.reader import unpack
from vidgram.punctuators.tagging import batches, tag, windows
from vidgram.punctuators.timing import timing_features
from vidgram.subtitles.report import HarvestReport
from vidgram.subtitles.settings import HarvestSettings
from vidgram.subtitles.speech import Speech, read_speech
from vidgram.text.boundaries import marked_ends


def example(text):
    return labelled("v", text.split(), marked_ends(text.split()))


def test_windows_decide_each_place_once_and_in_context():
    for size, margin in [(1, 0), (8, 1), (30, 3), (30, 14)]:
        for length in range(100):
            found = windows(length, size, margin)
            assert [at for _, first, stop in found for at in range(first, stop)] == list(range(length))
            for start, first, stop in found:
                assert first == 0 or first - start >= margin
                assert stop + (stop < length) * margin <= start + size


@pytest.mark.parametrize("length", [1, 16, 17, 3000])
def test_windows_give_what_the_whole_text_does(length):
    torch.manual_seed(0)
    network, ids = torch.nn.Embedding(50, 3), torch.randint(50, (length,))
    assert torch.allclose(tag(network, ids, 16, 2), network(ids).log_softmax(-1))


def test_a_pass_reads_no_place_twice():
    torch.manual_seed(0)
    source = batches(torch.arange(107), -torch.arange(107), 10, 3)
    inputs, labels = (torch.cat(part) for part in zip(next(source), next(source), next(source), strict=True))
    assert len(inputs.unique()) == 90
    assert (labels == -inputs).all() and (inputs.diff() == 1).all()


def test_packed_weights_are_small_and_close():
    torch.manual_seed(0)
    weights = {"table": torch.randn(100, 200), "matrix": torch.randn(100, 200), "bias": torch.randn(200)}
    packed = pack(weights, coarse=["table"])
    assert (packed["table"].nbytes, packed["matrix"].nbytes) == (10_000, 20_000)
    errors = {name: float((weight - weights[name]).std()) for name, weight in unpack(packed).items()}
    # The best even quantiser with 16 levels leaves 0.107 of a normal value (Max 1960).
    assert errors["bias"] == 0 and errors["matrix"] < 0.01 and errors["table"] < 0.115


def test_scores_leave_out_the_last_word_and_unknown_places():
    reference = Example("v", list("abcdef"), np.array([END, COMMA, END, END, UNKNOWN, END]))
    scores = boundary_scores([reference], [np.array([True, True, False, False, True, True])])
    assert scores == pytest.approx({"precision": 50, "recall": 100 / 3, "f1": 40, "boundaries": 3})


def test_captions_take_their_labels_from_a_transcript_that_differs():
    said = ["first", "we", "wash", "the", "leak", "um", "then", "we", "dry", "it", "and", "cut", "it", "up"]
    captions = Speech("v", "v.srt", said, None)
    labels = aligned(captions, example("First, we wash the leek. Then we dry it, okay. And cut it up.")).labels
    assert {said[at]: label for at, label in enumerate(labels) if label != NOTHING} == {
        "first": COMMA,
        "um": END,
        "it": END,
        "up": END,
    }
    assert aligned(captions, example("This is quite another video.")) is None


def test_timing_shows_a_pause_whatever_the_settings(tmp_path):
    lines = ["aa bb cc dd", "ee ff gg hh", "ii jj", "kk ll mm nn", "oo pp qq rr"]
    (tmp_path / "v.srt").write_text(srt(*zip([0, 2, 4, 9, 11], [4, 6, 7, 13, 14], lines, strict=True)))
    found = []
    for settings in (HarvestSettings(), HarvestSettings(overlaps="keep", word_times="tags")):
        settings = settings.model_copy(update={"language_filter": False})
        (speech,) = read_speech([tmp_path], settings, HarvestReport())
        found.append(timing_features(speech, speech.words))
    assert np.allclose(*found)
    cue_ends, gaps = found[0][:, 3], found[0][:, 4]
    assert (np.flatnonzero(cue_ends).tolist(), np.flatnonzero(gaps).tolist()) == ([3, 7, 9, 13, 17], [9])
