"""The package's configs, profile and container, from a folder that is not the checkout."""

from pathlib import Path

import pytest

from tests.programs import install
from vidgram.base.errors import InputError
from vidgram.cli import main
from vidgram.commands._arguments import with_packaged_files
from vidgram.study.containers import FOLDER_VARIABLE

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    monkeypatch.delenv(FOLDER_VARIABLE, raising=False)


@pytest.mark.parametrize(
    ("typed", "passed"),
    [
        (
            "--configfile paper configs/english.yaml -- paper",
            "--configfile @configs/paper.yaml @configs/english.yaml -- paper",
        ),
        ("--configfile=paper.yaml paper", "--configfile=@configs/paper.yaml paper"),
        ("--profile slurm slurm", "--profile @profiles/slurm slurm"),
        ("--profile=profiles/slurm --profile mine", "--profile=@profiles/slurm --profile mine"),
    ],
)
def test_names_become_paths(typed, passed):
    assert with_packaged_files(typed.split()) == [word.replace("@", f"{ROOT}/") for word in passed.split()]


def test_the_users_own_come_first():
    for name in ("paper.yaml", "slurm/config.yaml"):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).touch()
    assert with_packaged_files(typed := ["--configfile", "paper.yaml", "--profile", "slurm"]) == typed


def test_an_unknown_config_is_answered_with_the_known_ones():
    with pytest.raises(InputError, match=r"papr is neither.*paper, paper-s3d"):
        with_packaged_files(["--configfile", "papr"])


def test_doctor_takes_a_config_by_name_and_a_target_after_it(capsys):
    with pytest.raises(SystemExit):
        main(["doctor", "--configfile", "comma", "table5"])
    report = capsys.readouterr().out
    assert "flickr30k/regions" in report and "howto100m" not in report


def test_an_image_is_built_from_its_environment_and_a_failure_leaves_the_old_one(tmp_path, monkeypatch, capsys):
    install(tmp_path / "bin", monkeypatch, apptainer='cat "${3#*=}.yaml" "$7" > "$6"; echo "$5" >> "$6"')
    main(["container", "video", "--build", "cu126"])
    built = (image := Path("containers/video.sif")).read_text()
    assert "rapidocr" in built and "{{ torch_index }}" in built and built.endswith("/cu126\n")

    install(tmp_path / "bin", monkeypatch, apptainer='echo half > "$6"; exit 1')
    for name, message in ("video", "could not build"), ("vidoe", "Choose from core"):
        with pytest.raises(SystemExit):
            main(["container", name])
        assert message in capsys.readouterr().err
    assert list(image.parent.iterdir()) == [image] and image.read_text() == built
