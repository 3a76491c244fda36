"""The paper's inputs from end to end, on their miniatures."""

import pytest

from tests import miniature
from vidgram.datasets.benchmarks import read_captions, youcook2_videos
from vidgram.datasets.pentathlon import unpack_release
from vidgram.harvest.run import harvest
from vidgram.sources.registry import load_sources
from vidgram.sources.retrieve import retrieve
from vidgram.sources.settings import FetchSettings, SuppliedSettings
from vidgram.sources.videos import fetch_videos
from vidgram.subtitles.settings import HarvestSettings
from vidgram.text.selection import Selection
from vidgram.text.sentences import read_sentences
from vidgram.video.catalogue import catalogue_videos
from vidgram.video.clips import Clips, index_clips
from vidgram.video.supplied import catalogue_features, import_features


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    miniature.build_sources(folder := tmp_path_factory.mktemp("miniature"))
    return folder


@pytest.fixture
def get(server, site, tmp_path):
    server.folder = site
    sources = load_sources(miniature.UNCHECKED, mirror=server.address)

    def get(name):
        retrieve(sources[name], path := tmp_path / sources[name].path)
        return path

    return get


def test_howto100m(server, get, tmp_path):
    settings = HarvestSettings(**miniature.HARVEST, unpunctuated="drop")
    selection = Selection(exclude=youcook2_videos(get("youcook2")))
    harvest([get("howto100m-subtitles")], tmp_path / "sentences", settings, selection=selection)
    sentences = list(read_sentences(tmp_path / "sentences"))
    videos = {sentence.video for sentence in sentences}
    assert videos == set(miniature.VIDEOS) - {miniature.IN_YOUCOOK2, *miniature.UNPUNCTUATED}
    assert len(sentences) == len(videos) * miniature.SENTENCES_PER_VIDEO

    assert fetch_videos(videos, tmp_path / "videos", FetchSettings(address=server.videos))["gone"] == 1
    filmed = catalogue_videos(videos, tmp_path / "videos", tmp_path / "filmed.json")
    features, s3d = get("howto100m-s3d"), SuppliedSettings(width=1024, seconds_per_row=1)
    supplied = catalogue_features(videos, features, tmp_path / "supplied.json", s3d)
    assert supplied.durations() == dict.fromkeys(videos - {miniature.MISSING}, 6)
    assert filmed.durations() == pytest.approx(supplied.durations(), abs=0.05)
    import_features(filmed, features, tmp_path / "store", s3d)
    index_clips([s for s in sentences if s.video != miniature.MISSING], [tmp_path / "store"], tmp_path / "clips")
    assert len(Clips(tmp_path / "clips", [tmp_path / "store"])) == 7 * miniature.SENTENCES_PER_VIDEO


@pytest.mark.parametrize("benchmark", miniature.EXPERTS)
def test_pentathlon(get, tmp_path, benchmark):
    archives = [get(f"pentathlon-{benchmark.lower()}-{release}") for release in (1, 2)]
    unpack_release(archives[0], folder := tmp_path / "release")
    for split in ("val", "test", "train"):
        release = archives[1] if split == "test" else archives[0]
        captions = list(read_captions(release, "pentathlon", split, expected=miniature.CAPTIONS_PER_SPLIT))
        assert all(caption.video.startswith(split) for caption in captions)
    assert list(read_captions(folder, "pentathlon", "train")) == captions

    videos = {caption.video for caption in captions}
    catalogue = catalogue_features(videos, folder, tmp_path / "catalogue.json", SuppliedSettings(expert="resnext"))
    for expert, file in miniature.EXPERTS[benchmark].items():
        counts = import_features(catalogue, folder, store := tmp_path / expert, SuppliedSettings(expert=expert))
        assert counts["blank"] == (0 if "{}" in file else len(range(0, len(videos), 4)))
        index_clips(captions, [store], index := tmp_path / f"{expert}-clips")
        assert Clips(index, [store]).width == miniature.WIDTHS[expert]
