import json

from tests.miniature import write_zip
from vidgram.subtitles.report import HarvestReport
from vidgram.subtitles.settings import HarvestSettings
from vidgram.subtitles.speech import read_speech


def spoken(tmp_path, texts):
    records = {name: {video: {"start": [0], "end": [4], "text": [text]}} for name, (video, text) in texts.items()}
    archive = write_zip(tmp_path / "raw_caption.zip", {name: json.dumps(record) for name, record in records.items()})
    speech = read_speech([archive], HarvestSettings(language_filter=False), HarvestReport())
    return [" ".join(video.words) for video in speech]


def test_of_several_files_the_raw_one_is_taken(tmp_path):
    texts = {
        "caption.json": ("a", "chop onion " * 30),
        "raw_caption.json": ("a", "chop the onion"),
        "raw_caption_superclean.json": ("a", "chop the leek"),
    }
    assert spoken(tmp_path, texts) == ["chop the onion"]


def test_without_a_raw_one_all_are_taken(tmp_path):
    texts = {"one.json": ("a", "chop the onion"), "two.json": ("b", "chop the leek")}
    assert spoken(tmp_path, texts) == ["chop the onion", "chop the leek"]
