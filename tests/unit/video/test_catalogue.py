import subprocess

import pytest

from vidgram.base.errors import InputError
from vidgram.media.settings import DecodingSettings
from vidgram.video.catalogue import catalogue_videos, read_catalogues

LONG = "testsrc2=s=96x64:r=10:d=20"


@pytest.fixture
def catalogue(folder, tmp_path):
    return lambda *videos, **options: catalogue_videos(videos, folder, tmp_path / "catalogue.json", **options)


def test_odd_names_and_every_container_are_found(film, catalogue, tmp_path):
    files = {"-a": "-a.mp4", "b:c": "b:c.MKV", "é 1.2 %d": "deep/é 1.2 %d.WebM"}
    for name in [*files.values(), "unwanted.mp4"]:
        film(name)
    made = catalogue(*files)
    assert {entry.video: entry.file for entry in made.entries} == files
    assert made.durations() == dict.fromkeys(files, 2.0)
    assert read_catalogues([tmp_path / "catalogue.json"]) == made


def test_an_empty_file_is_listed_with_the_decoders_message(film, folder, catalogue):
    film("good.mp4")
    (folder / "bad.mp4").touch()
    made = catalogue("good", "bad")
    assert made.durations() == {"good": 2.0}
    assert made.drops() == {"unreadable": 1}
    assert "Invalid data" in made.entries[0].message


def test_moving_the_folder_changes_no_byte(film, folder, tmp_path):
    film("good.mp4")
    (folder / "bad.mp4").write_text("<html>Not found</html>")
    catalogue_videos(["good", "bad", "gone"], folder, tmp_path / "a.json")
    catalogue_videos(["gone", "bad", "good"], folder.rename(tmp_path / "moved"), tmp_path / "b.json")
    assert (tmp_path / "a.json").read_bytes() == (tmp_path / "b.json").read_bytes()


@pytest.mark.parametrize(
    ("name", "options"), [("v.mp4", []), ("v.mp4", ["-movflags", "faststart"]), ("v.mkv", []), ("v.webm", [])]
)
@pytest.mark.parametrize("damage", ["cut", "zeroed"])
def test_a_damaged_file_is_unreadable(film, catalogue, name, options, damage):
    path = film(name, LONG, *options)
    data = path.read_bytes()
    third = len(data) // 3
    path.write_bytes(data[: 2 * third] if damage == "cut" else data[:third] + bytes(third) + data[2 * third :])
    assert catalogue("v").drops() == {"unreadable": 1}


def test_an_open_group_of_pictures_is_not_damage(film, catalogue):
    film("v.mp4", LONG, "-x264-params", "open-gop=1:keyint=12:bframes=3:b-adapt=0")
    assert catalogue("v").durations() == {"v": 20.0}


def test_the_duration_is_the_pictures_and_sound_alone_is_no_video(film, catalogue):
    film("longer-sound.mkv", "testsrc2=s=64x48:r=10:d=2", "-f", "lavfi", "-i", "sine=d=6")
    film("sound.mp4", "sine=d=2")
    made = catalogue("longer-sound", "sound")
    assert made.durations() == {"longer-sound": pytest.approx(2, abs=0.05)}
    assert made.drops() == {"unreadable": 1}


def test_a_clip_cut_without_encoding_lasts_as_long_as_it_plays(film, folder, catalogue):
    whole = film("whole.mp4", LONG)
    subprocess.run(["ffmpeg", "-v", "error", "-ss", "15", "-i", whole, "-c", "copy", folder / "v.mp4"], check=True)
    assert catalogue("v").durations() == {"v": 5.0}


def test_two_files_for_one_id_are_both_named(film, catalogue):
    film("v.mp4")
    film("v.mkv")
    (entry,) = catalogue("v").entries
    assert (entry.reason, entry.message) == ("ambiguous", "v.mkv, v.mp4")


def test_coverage_is_checked_against_a_floor(film, catalogue):
    film("a.mp4")
    film("b.mp4")
    made = catalogue("a", "b", "c")
    assert (made.coverage(), made.drops()) == (2 / 3, {"missing": 1})
    made.check_coverage(0.6)
    with pytest.raises(InputError, match=r"2 of 3 videos .*1 missing.* 90%.*c is missing"):
        made.check_coverage(0.9)


def test_a_missing_program_or_folder_stops_at_once(catalogue, tmp_path, request):
    with pytest.raises(InputError, match="nowhere does not exist"):
        catalogue_videos(["v"], tmp_path / "nowhere", tmp_path / "catalogue.json")
    request.getfixturevalue("no_ffmpeg")
    with pytest.raises(InputError, match="vidgram install ffmpeg"):
        catalogue("v")
    assert not (tmp_path / "catalogue.json").exists()


def test_a_hung_probe_is_stopped(film, catalogue, replace_program):
    film("v.mp4")
    replace_program("ffprobe", "exec sleep 600")
    (entry,) = catalogue("v", decoding=DecodingSettings(timeout=0.2)).entries
    assert "no output for 0.2 s" in entry.message
