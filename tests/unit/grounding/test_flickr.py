import json
import signal

import numpy as np
import pytest
import torch
import transformers
from PIL import Image

from benchmarks import plain_grounding as plain
from tests import miniature_grounding as miniature
from tests.miniature import write_zip
from vidgram.base.errors import InputError
from vidgram.grounding.flickr.captions import Captions, encode_captions
from vidgram.grounding.flickr.entities import SPLITS, Phrase, read_entities, read_splits
from vidgram.grounding.flickr.model import PhraseModel, make_batch
from vidgram.grounding.flickr.regions import detect, read_supplied, store_regions
from vidgram.grounding.flickr.scoring import inside, overlaps, score_phrases
from vidgram.grounding.flickr.train import load_phrase_model, train_phrases
from vidgram.grounding.settings import AttentionSettings, CaptionSettings, PhraseTraining
from vidgram.grounding.step import Step
from vidgram.neural.compute import ComputeSettings
from vidgram.neural.hardware import choose
from vidgram.video.store import Store

CPU = choose("cpu", "float32")
BOX = "<bndbox><xmin>{}</xmin><ymin>2</ymin><xmax>30</xmax><ymax>40</ymax></bndbox>"
XML = f"""<annotation><size><width>50</width><height>60</height></size>
<object><name>17</name><name>18</name>{BOX.format(1)}</object><object><name>17</name>{BOX.format(11)}</object>
<object><name>19</name><nobndbox>1</nobndbox><scene>0</scene></object></annotation>"""
LINE = "[/EN#17/people/other Two cooks] stir [/EN#18/other the pot] for [/EN#0/notvisual us] [/EN#19/scene here] ."


@pytest.mark.parametrize("text", [LINE + "\n", f"\ufeff{LINE}\r\n\r\n"])
def test_phrases_get_their_chains_boxes_counted_from_0(tmp_path, text):
    (caption,) = read_entities(
        write_zip(tmp_path / "a.zip", {"Sentences/7.txt": text, "Annotations/7.xml": XML}), ["7"]
    )
    assert (" ".join(caption.words), caption.size) == ("Two cooks stir the pot for us here .", (50, 60))
    one, other = [0, 1, 29, 39], [10, 1, 29, 39]
    assert caption.phrases == [Phrase(0, 2, [one, other]), Phrase(3, 5, [one]), Phrase(6, 7, []), Phrase(7, 8, [])]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"7.txt": LINE}, "lacks 7.xml"),
        ({"7.txt": LINE, "7.xml": XML[:-5]}, "image 7 are damaged"),
        ({"7.txt": "[/EN#17/people Two cooks stir", "7.xml": XML}, "never closed"),
    ],
)
def test_bad_annotations(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        read_entities(write_zip(tmp_path / "a.zip", files), ["7"])


def test_an_image_in_two_splits_is_refused(tmp_path):
    for split, text in zip(SPLITS, ["1\r\n\r\n2.jpg\n", "3", "2"], strict=True):
        (tmp_path / split).write_text(text)
    with pytest.raises(InputError, match="test lists the image 2"):
        read_splits([tmp_path / split for split in SPLITS])


ROWS = np.arange(18, dtype=np.float32).reshape(3, 6)
TSV = miniature.tsv_line("7", ROWS[:, :4], ROWS[:, 4:])


def stored(folder, text):
    (source := folder / "regions.TSV").write_bytes(text.encode())
    store_regions(read_supplied(source), ["7"], 2, source, folder / "store")
    return Store(folder / "store")


@pytest.mark.parametrize("text", [TSV, f"\ufeffimage_id\timage_w\r\n\r\n7.jpg{TSV[1:-1]}\r\n8{TSV[1:]}"])
def test_supplied_regions(tmp_path, text):
    np.testing.assert_array_equal(stored(tmp_path, text).rows, ROWS[:2])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TSV.replace("\t", ","), "line 1 .* six tab-separated columns"),
        (TSV[:-9], "line 1"),
        (TSV * 2, "twice"),
        ("8" + TSV[1:], "none of the listed images"),
        (miniature.tsv_line("7", ROWS[:, :4], ROWS[:, 4:] * np.nan), "finite"),
    ],
)
def test_bad_regions_leave_no_store(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        stored(tmp_path, text)
    assert not (tmp_path / "store").exists()


def test_overlap_counts_the_last_pixel_and_pointing_excludes_the_border():
    gold = np.array([[100, 100, 120, 120], [0, 0, 9, 9]])
    assert overlaps(np.array([[0, 0, 4, 9], [0, 0, 3.9, 9], [0, 0, 19, 9], [0, 0, 20, 9]]), gold).tolist() == [
        1,
        0,
        1,
        0,
    ]
    assert inside(np.array([[1, 1], [0, 5], [9, 5], [110, 110], [5, 110]]), gold).tolist() == [1, 0, 0, 1, 0]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    miniature.build_flickr(folder := tmp_path_factory.mktemp("flickr"))
    return folder


@pytest.fixture(scope="module")
def splits(data):
    lists = read_splits([data / f"flickr30k/{split}.txt" for split in SPLITS])
    return {split: read_entities(data / "flickr30k/annotations.zip", images) for split, images in lists.items()}


@pytest.fixture(scope="module")
def prepared(data, splits):
    images, source = {caption.image for own in splits.values() for caption in own}, data / "flickr30k/regions"
    store_regions(read_supplied(source), images, 30, source, data / "regions")
    files = {"weights": str(data / miniature.LANGUAGE_MODEL), "tagger": str(data / miniature.TAGGER)}
    encode_captions(splits, CaptionSettings(**files, **miniature.NOUNS), data / "captions", CPU)
    return Captions(data / "captions"), Store(data / "regions")


def test_a_detectors_boxes_are_those_of_its_own_post_processing(data, tmp_path):
    weights, picture = (
        data / miniature.DETECTOR,
        Image.open(data / "flickr30k/flickr30k-images/1000.jpg").resize((80, 50)),
    )
    picture.save(tmp_path / "7.PNG")
    ((_, rows),) = detect(str(weights), tmp_path, ["7"], CPU)
    processor = transformers.AutoImageProcessor.from_pretrained(weights)
    with torch.no_grad():
        output = transformers.DetrForObjectDetection.from_pretrained(weights)(**processor(picture, return_tensors="pt"))
    (found,) = processor.post_process_object_detection(output, 0, [(50, 80)])
    expected = found["boxes"][found["scores"].argsort(descending=True)].numpy().clip(0, [80, 50, 80, 50])
    np.testing.assert_allclose(rows[:, :4], expected, atol=1e-3)
    assert rows.shape == (12, 4 + 16)


@torch.no_grad()
def test_captions_have_their_pieces_states_and_other_nouns_in_context(data, splits, prepared):
    at = next(at for at, caption in enumerate(splits["train"]) if "darkness" in caption.words)
    captions, words = prepared[0], splits["train"][at].words
    entry = captions.splits["train"][at]
    assert (entry.content, [phrase[:2] for phrase in entry.phrases]) == ([1, 2, 6, 7, 9, 10], [[0, 3], [5, 8], [9, 11]])
    tokenizer = transformers.AutoTokenizer.from_pretrained(data / miniature.LANGUAGE_MODEL)
    model = transformers.AutoModelForMaskedLM.from_pretrained(data / miniature.LANGUAGE_MODEL)

    def read(network, noun):
        text = " ".join([*words[: entry.noun], noun, *words[entry.noun + 1 :]])
        return network(**tokenizer(text, return_tensors="pt"))[0][0, 1:-1]

    true = words[entry.noun]
    np.testing.assert_allclose(captions.states[entry.first :][: entry.pieces], read(model.bert, true), atol=3e-3)
    ratio = read(model, "[MASK]")[entry.noun].softmax(0) / read(model, true)[entry.noun].softmax(0)
    others = sorted({"circle", "square", "triangle", "cross"} - {true}, key=lambda noun: -ratio[tokenizer.vocab[noun]])
    expected = [read(model.bert, noun)[entry.noun] for noun in others[:2]]
    np.testing.assert_allclose(captions.negatives[entry.negatives], expected, atol=3e-3)


@torch.no_grad()
def test_the_three_losses_equal_a_word_by_word_computation(prepared):
    captions, store = prepared
    entries = captions.splits["train"][:20:5]
    entries[1] = entries[1]._replace(content=[], noun=None, negatives=None)
    torch.manual_seed(0)
    model = PhraseModel(AttentionSettings(size=8), store.width - 4, 32).eval()
    for parameter in model.parameters():
        parameter.mul_(3)
    batch = make_batch(entries, captions, store, CPU.device)
    assert not batch.region_mask.all() and not batch.word_mask.all()
    images = [model.region_key(rows[mask]) for rows, mask in zip(batch.regions, batch.region_mask, strict=True)]
    states = [rows[mask] for rows, mask in zip(batch.words, batch.word_mask, strict=True)]

    def score(state, image):
        return model.word_value(state[None])[0] @ (
            (model.word_key(state[None])[0] @ image.T / 8**0.5).softmax(0) @ image
        )

    def surprise(scores, true):
        return -torch.stack(scores).log_softmax(0)[true]

    word, noun = [], []
    for at in (0, 2, 3):
        entry, own = entries[at], states[at]
        word.append(np.mean([surprise([score(own[piece], image) for image in images], at) for piece in entry.content]))
        options = [own[entry.noun], *torch.tensor(captions.negatives[entry.negatives]).float()]
        noun.append(surprise([score(option, images[at]) for option in options], 0))
    sentence = plain.loss(model.attention, images, [model.word_key(own) for own in states])
    np.testing.assert_allclose(model(batch), [np.mean(word), np.mean(noun), sentence], rtol=1e-4)


def train(prepared, output, epochs):
    settings = {"model": AttentionSettings(layers=["cross", "cross"], size=32), "seed": 1}
    training = PhraseTraining(epochs=epochs, batch_size=20, learning_rate=0.003)
    train_phrases(
        *prepared, output, training=training, compute=ComputeSettings(device="cpu", precision="float32"), **settings
    )
    return (output / "comma.safetensors").read_bytes()


def test_it_learns_where_phrases_are_and_keeps_its_best_epoch(prepared, tmp_path):
    train(prepared, tmp_path, 20)
    model = load_phrase_model(tmp_path, CPU)
    scores = score_phrases(model, *prepared, "test")
    assert scores.values["R@1"] > 80 > 30 > scores.baselines["A random region"]["R@1"]
    assert scores.notes[0].startswith(f"{miniature.SPLITS['test'] * 5 * 2} test phrases; left out")
    accuracies = json.loads((tmp_path / "comma.json").read_text())["validation"]
    assert score_phrases(model, *prepared, "val").values["Pointing"] == max(accuracies) > min(accuracies) >= 0


def test_a_terminated_run_resumes_with_its_best_epoch(prepared, tmp_path, monkeypatch):
    unbroken, take = train(prepared, tmp_path / "unbroken", 2), Step.__call__

    def stop_in_epoch_2(step, indices):
        take(step, indices)
        if step.taken == step.per_epoch + 2:
            signal.raise_signal(signal.SIGTERM)

    monkeypatch.setattr(Step, "__call__", stop_in_epoch_2)
    with pytest.raises(InputError, match="Stopped after step 32"):
        train(prepared, tmp_path, 2)
    assert train(prepared, tmp_path, 2) == unbroken
    assert (tmp_path / "comma.json").read_text() == (tmp_path / "unbroken/comma.json").read_text()
