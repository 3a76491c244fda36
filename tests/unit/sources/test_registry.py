import hashlib
import re

import pytest

from vidgram.base.errors import InputError
from vidgram.sources.registry import load_sources
from vidgram.sources.settings import SourceSettings


def test_every_source_has_credit_and_terms():
    assert [name for name, source in load_sources().items() if not (source.credit and source.licence)] == []


def test_every_file_at_a_pinned_commit_has_a_checksum():
    pinned = [source for source in load_sources().values() if re.search("/[0-9a-f]{40}/", source.address or "")]
    assert pinned and [source.name for source in pinned if not (source.sha256 or source.git_blob)] == []


def test_checksums_and_sizes_are_those_of_the_real_files(shared):
    sources = [source for source in load_sources().values() if (shared / "data" / source.path).is_file()]
    assert sum(source.sha256 is not None for source in sources) == 8
    for source in sources:
        content = (shared / "data" / source.path).read_bytes()
        assert source.size == len(content)
        assert source.member or source.sha256 in (None, hashlib.sha256(content).hexdigest())


def test_a_mirror_holds_the_files_as_they_lie_in_the_data_folder():
    plain, mirrored = load_sources(), load_sources(mirror="http://127.0.0.1/data/")
    assert mirrored["benepar"].address == "http://127.0.0.1/data/weights/benepar_en3.zip"
    assert mirrored["benepar"].sha256 == plain["benepar"].sha256 is not None
    assert plain["glove"].member and not mirrored["glove"].member
    assert plain["clip-captions"].videos and not (mirrored["clip-captions"].videos or mirrored["clip-captions"].sha256)
    assert mirrored["clip-videos"].address == "http://127.0.0.1/data/clips/videos.zip"


def test_a_source_with_another_address_is_not_dead_and_is_still_checked():
    name = "mil-nce-weights"
    moved = load_sources({name: {"address": "http://127.0.0.1/a"}})[name]
    assert load_sources()[name].instead
    assert all(source.sha1 and not source.instead for source in (moved, load_sources(mirror="http://127.0.0.1")[name]))


@pytest.mark.parametrize("form", [dict, SourceSettings])
def test_overrides_change_only_what_they_give(form):
    overrides = {
        "benepar": form(sha256=None),
        "didemo-val": form(address="http://127.0.0.1/other"),
        "mine": form(path="my file.txt", sha256="AB" * 32),
    }
    sources = load_sources(overrides, "http://127.0.0.1")
    assert (sources["benepar"].sha256, sources["benepar"].path) == (None, "weights/benepar_en3.zip")
    assert sources["didemo-val"].address == "http://127.0.0.1/other" and sources["didemo-val"].sha256
    assert (sources["mine"].address, sources["mine"].sha256) == ("http://127.0.0.1/my%20file.txt", "ab" * 32)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"benpar": {"sha256": None}}, "Did you mean 'benepar'"),
        ({"benepar": {"sha265": None}}, "did you mean 'sha256'"),
        ({"benepar": {"sha256": "abc"}}, "'benepar'.*sha256"),
        ({"benepar": {"address": "weights.zip"}}, "address"),
        ({"benepar": {"path": "../weights.zip"}}, "within the data folder"),
        ({"mine": {"path": "weights/s3d_dict.npy"}}, "the same path"),
    ],
)
def test_bad_overrides(overrides, message):
    with pytest.raises(InputError, match=message):
        load_sources(overrides)
