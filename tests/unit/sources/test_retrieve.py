import hashlib
import random
import tarfile

import pytest

from tests.miniature import write_tar, write_zip
from vidgram.base.errors import InputError
from vidgram.media.archives import unpack
from vidgram.sources.registry import Source
from vidgram.sources.retrieve import retrieve
from vidgram.sources.settings import DownloadSettings

CONTENT = random.Random(0).randbytes(64_000)


@pytest.fixture
def get(server, tmp_path):
    """Retrieves the server's a.npy into the folder `data`, and gives all that the folder then holds."""
    (server.folder / "a.npy").write_bytes(CONTENT)

    def get(attempts=2, path="a.npy", **keys):
        source = Source(**{"name": "a", "path": path, "address": f"{server.address}/a.npy", **keys})
        retrieve(source, tmp_path / "data" / path, DownloadSettings(attempts=attempts, wait=0))
        return {file.name: file.read_bytes() for file in (tmp_path / "data").iterdir()}

    return get


def test_a_cut_connection_resumes(server, get):
    server.faults["a.npy"] = "cut"
    assert get(sha256=hashlib.sha256(CONTENT).hexdigest()) == {"a.npy": CONTENT}
    assert server.requests == [("a.npy", None), ("a.npy", "bytes=32000-")]


def test_cuts_do_not_use_up_the_attempts_while_the_file_grows(server, get):
    server.faults["a.npy"] = "flaky"
    assert get() == {"a.npy": CONTENT}
    assert len(server.requests) == 11


@pytest.mark.parametrize("meanwhile", ["nothing", "error page", "new file", "no ranges", "completed"])
def test_the_next_job_goes_on(server, get, tmp_path, meanwhile):
    server.faults["a.npy"] = "cut"
    with pytest.raises(InputError, match="connection failed"):
        get(attempts=1)
    assert not (tmp_path / "data/a.npy").exists()
    if meanwhile == "error page":
        server.faults["a.npy"] = "html"
        with pytest.raises(InputError, match="web page"):
            get()
        server.faults.clear()
    if meanwhile == "completed":
        (tmp_path / "data/.a.npy.part").write_bytes(CONTENT)
    server.ranges = meanwhile != "no ranges"
    (server.folder / "a.npy").write_bytes(content := CONTENT[::-1] if meanwhile == "new file" else CONTENT)
    assert get(attempts=1) == {"a.npy": content}
    assert server.requests[-1] == ("a.npy", "bytes=64000-" if meanwhile == "completed" else "bytes=32000-")


@pytest.mark.parametrize(
    ("fault", "keys", "message", "requests"),
    [
        ("dead", {}, "404", 1),
        ("busy", {}, "503", 2),
        ("html", {}, "web page", 1),
        (b"\n<html>Sign in</html>", {}, "web page", 1),
        (b"", {}, "empty", 1),
        (None, {"sha256": "0" * 64}, "checksum", 1),
        (None, {"member": "*.json"}, "not a zip or tar", 1),
        (None, {"address": None}, "no public address", 0),
    ],
)
def test_a_failure_leaves_nothing_and_says_what_to_put_where(server, get, tmp_path, fault, keys, message, requests):
    if isinstance(fault, bytes):
        (server.folder / "a.npy").write_bytes(fault)
    else:
        server.faults["a.npy"] = fault
    with pytest.raises(InputError, match=rf"{message}.*Put a copy of a\.npy.* at {tmp_path}/data/a\.npy"):
        get(**keys)
    assert list(tmp_path.glob("data/*")) == [] and len(server.requests) == requests


def test_members_of_an_archive(server, get, tmp_path):
    files = {"repo-1/x/srt/a.srt": b"a", "repo-1/x/srt/b.srt": b"b", "repo-1/x/srt/a.json": b"{}", "repo-1/c.srt": b""}
    write_tar(server.folder / "a.npy", files)
    assert get(path="one.json", member="*.json") == {"one.json": b"{}"}
    get(path="some.tar.gz", member="x/srt/*.srt")
    with tarfile.open(tmp_path / "data/some.tar.gz") as tar:
        assert {item.name: tar.extractfile(item).read() for item in tar} == {"srt/a.srt": b"a", "srt/b.srt": b"b"}
    with pytest.raises(InputError, match="holds 3 files"):
        get(path="one.srt", member="*.srt")


@pytest.mark.parametrize("write", [write_tar, write_zip])
@pytest.mark.parametrize("wrapper", ["", "model/"])
def test_unpack_leaves_out_a_folder_around_everything(tmp_path, write, wrapper):
    files = {"config.json": b"{}", "model/weights": b"1"}
    unpack(write(tmp_path / "archive", {wrapper + name: data for name, data in files.items()}), out := tmp_path / "out")
    assert {str(file.relative_to(out)): file.read_bytes() for file in out.rglob("*") if file.is_file()} == files


@pytest.mark.parametrize("write", [write_tar, write_zip])
def test_unpack_refuses_bad_archives(tmp_path, write):
    archive, folder = tmp_path / "archive", tmp_path / "out"
    for name in ("../outside", str(tmp_path / "outside")):
        with pytest.raises(InputError, match="outside the folder"):
            unpack(write(archive, {"good": b"", name: b""}), folder)
    archive.write_bytes(write(archive, {"a": CONTENT}).read_bytes()[:40_000])
    with pytest.raises(InputError, match="damaged"):
        unpack(archive, folder)
    assert list(tmp_path.iterdir()) == [archive]


def test_unpack_makes_no_links(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path)
    (tmp_path / "file").touch()
    with tarfile.open(tmp_path / "a.tar", "w") as tar:
        for name in ("link", "file"):
            tar.add(tmp_path / name, name)
    unpack(tmp_path / "a.tar", tmp_path / "out")
    assert [file.name for file in (tmp_path / "out").iterdir()] == ["file"]
