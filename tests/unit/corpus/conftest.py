import pytest

from vidgram.harvest.run import harvest
from vidgram.subtitles.report import HarvestReport
from vidgram.subtitles.settings import HarvestSettings
from vidgram.subtitles.speech import read_speech
from vidgram.text.selection import Selection
from vidgram.text.sentences import read_sentences


@pytest.fixture
def folder(tmp_path):
    """Write {name: content} into a folder, and return the folder."""

    def write(files):
        for name, content in files.items():
            path = tmp_path / "in" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / "in"

    return write


@pytest.fixture
def run(tmp_path, folder):
    """Harvest {name: content} or a list of paths into [(video, start, end, text)] and a report."""

    def run(files, shard=(0, 1), exclude=(), **settings):
        paths, output = files if isinstance(files, list) else [folder(files)], tmp_path / "out.jsonl"
        report = harvest(paths, output, HarvestSettings(**settings), selection=Selection(*shard, exclude=exclude))
        return [(s.video, s.start, s.end, " ".join(s.words)) for s in read_sentences(output)], report

    return run


@pytest.fixture
def said(folder):
    """The words of one file, and their starts."""

    def said(name, content, **settings):
        (speech,) = read_speech([folder({name: content}) / name], HarvestSettings(**settings), HarvestReport())
        return " ".join(speech.words), [round(start, 2) for start, _ in speech.times.tolist()]

    return said
