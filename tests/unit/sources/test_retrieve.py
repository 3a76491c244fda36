import hashlib
import json
import random
import tarfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.miniature import write_tar, write_zip
from vidgram.base.errors import InputError
from vidgram.media.archives import unpack
from vidgram.sources.registry import Source
from vidgram.sources.retrieve import retrieve
from vidgram.sources.settings import DownloadSettings
from vidgram.text.selection import Selection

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


@pytest.fixture
def of_one_archive(server, tmp_path):
    """Sources by their places: two files of an archive, one that it lacks, and the archive itself."""
    archive = write_zip(server.folder / "all.zip", {"a.txt": "first", "b.txt": "second"})
    common = {"address": f"{server.address}/all.zip", "sha256": hashlib.sha256(archive.read_bytes()).hexdigest()}
    members = {"a": "a.txt", "b": "b.txt", "lacking": "c.txt", "whole": None}
    return {
        tmp_path / "data" / name / name: Source(name=name, path=name, member=member, **common)
        for name, member in members.items()
    }


def test_sources_of_one_archive_share_its_download_even_when_their_jobs_start_together(server, of_one_archive):
    a, b, lacking, whole = of_one_archive
    with ThreadPoolExecutor() as jobs:
        list(jobs.map(lambda place: retrieve(of_one_archive[place], place, others=of_one_archive), [a, b, whole]))
    assert (a.read_text(), b.read_text(), lacking.exists()) == ("first", "second", False)
    assert whole.read_bytes() == (server.folder / "all.zip").read_bytes()
    assert len(server.requests) == 1


@pytest.mark.parametrize("is_published", [True, False])
def test_an_archive_that_lies_here_serves_if_it_is_the_published_one(server, of_one_archive, is_published):
    a, b, _, whole = of_one_archive
    own = {b: b"mine", whole: (server.folder / "all.zip").read_bytes() if is_published else b"another"}
    for place, content in own.items():
        place.parent.mkdir(parents=True)
        place.write_bytes(content)
    retrieve(of_one_archive[a], a, others=of_one_archive)
    assert (a.read_text(), len(server.requests)) == ("first", 0 if is_published else 1)
    assert {place: place.read_bytes() for place in own} == own


def test_a_file_is_accepted_under_the_name_that_git_gives_it(server, get):
    (server.folder / "a.npy").write_bytes(b"hello\n")
    assert get(git_blob="ce013625030ba8dba906f756967f9e9ca394464a") == {"a.npy": b"hello\n"}


def test_a_cut_connection_resumes(server, get):
    server.faults["a.npy"] = "cut"
    assert get(sha256=hashlib.sha256(CONTENT).hexdigest(), sha1=hashlib.sha1(CONTENT).hexdigest()) == {"a.npy": CONTENT}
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
        (None, {"sha1": "0" * 40}, "SHA-1 checksum", 1),
        (None, {"git_blob": "0" * 40}, "Git checksum", 1),
        ("dead", {"instead": "Ask a friend."}, "404.*Ask a friend", 1),
        ("busy", {"share": 0.5}, "503", 2),
        (None, {"share": 0.5}, "not a zip", None),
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
    assert list(tmp_path.glob("data/*")) == [] and requests in (None, len(server.requests))


def test_members_of_an_archive(server, get, tmp_path):
    files = {"repo-1/x/srt/a.srt": b"a", "repo-1/x/srt/b.srt": b"b", "repo-1/x/srt/a.json": b"{}", "repo-1/c.srt": b""}
    write_tar(server.folder / "a.npy", files)
    assert get(path="one.json", member="*.json") == {"one.json": b"{}"}
    get(path="some.tar.gz", member="x/srt/*.srt")
    with tarfile.open(tmp_path / "data/some.tar.gz") as tar:
        assert {item.name: tar.extractfile(item).read() for item in tar} == {"srt/a.srt": b"a", "srt/b.srt": b"b"}
    with pytest.raises(InputError, match="holds 3 files"):
        get(path="one.srt", member="*.srt")


def into_folder(server, folder, /, **keys):
    source = Source(name="a", path=folder.name, address=f"{server.address}/a.zip", **keys)
    retrieve(source, folder, DownloadSettings(attempts=2, wait=0))
    assert list(folder.parent.iterdir()) == [folder]
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_members_fill_a_folder(server, tmp_path):
    write_tar(server.folder / "a.zip", {"repo/clips/a.mp4": b"a", "repo/clips/b.mp4": b"b", "repo/a.mp4": b"c"})
    with pytest.raises(InputError, match=r"two files named a\.mp4"):
        into_folder(server, tmp_path / "data/clips", folder=True)
    taken = into_folder(server, tmp_path / "data/clips", folder=True, member="clips/*.mp4")
    assert taken == {"a.mp4": b"a", "b.mp4": b"b"}


def test_only_a_share_of_a_large_zip_is_downloaded_and_a_stop_resumes(server, tmp_path):
    files = {f"video{number}.mp4.npy": random.Random(number).randbytes(150_000) for number in range(30)}
    used = [name for name in files if not Selection(share=0.2).reason_to_drop(name.removesuffix(".mp4.npy"))]
    assert 2 < len(used) < 10
    whole = write_zip(server.folder / "a.zip", {f"features/{name}": data for name, data in files.items()}).read_bytes()
    folder = tmp_path / "data/features"

    def bytes_asked():
        spans = [asked.removeprefix("bytes=").split("-") for _, asked in server.requests]
        server.requests.clear()
        return sum(int(last) + 1 - int(first) for first, last in spans)

    (server.folder / "a.zip").write_bytes(whole.replace(files[used[-1]][:20], bytes(20)))
    with pytest.raises(InputError, match="damaged"):
        into_folder(server, folder, share=0.2)
    assert not folder.exists() and bytes_asked() < len(whole) / 2

    (server.folder / "a.zip").write_bytes(whole)
    server.faults["a.zip"] = "cut"
    assert into_folder(server, folder, share=0.2) == {name: files[name] for name in used}
    assert bytes_asked() < 2 * 150_000


def test_a_share_needs_a_server_that_sends_ranges(server, tmp_path):
    write_zip(server.folder / "a.zip", {"a.npy": CONTENT})
    server.ranges = False
    with pytest.raises(InputError, match="whole zip is needed"):
        into_folder(server, tmp_path / "data/features", share=1)


def test_annotations_are_narrowed_to_the_listed_videos(server, get):
    a, b = {"video_id": "a"}, {"video_id": "b"}
    write_zip(server.folder / "a.npy", {"all.json": json.dumps({"info": 1, "videos": [a, b], "sentences": [b, a, b]})})
    keys = {"path": "some.json", "member": "*.json", "videos": f"{server.address}/list.csv"}
    for table, message in ("video_id\nb\nc\n", "1 of the 2 listed"), ("id\nb\n", "layout"):
        (server.folder / "list.csv").write_text(table)
        with pytest.raises(InputError, match=message):
            get(**keys)
    (server.folder / "list.csv").write_text("key,video_id\n0,b\n")
    assert get(**keys) == {"some.json": json.dumps({"info": 1, "videos": [b], "sentences": [b, b]}).encode()}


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
