"""The commit that a row of results names."""

import subprocess

import pytest

from vidgram.base.commit import commit
from vidgram.base.version import __version__
from vidgram.report.rows import read_rows, write_row

look = commit.__wrapped__


def git(folder, *arguments):
    command = ["git", "-c", "user.name=A", "-c", "user.email=a@example.org", "-c", "commit.gpgsign=false", *arguments]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout.strip()


@pytest.fixture
def head(tmp_path):
    for name in ("vidgram/a.py", "results/runs.csv"):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text("first")
    for arguments in (["init"], ["add", "."], ["commit", "-m", "First"]):
        git(tmp_path, *arguments)
    return git(tmp_path, "log", "--format=%H")


@pytest.mark.parametrize(
    ("name", "mark"), [("results/runs.csv", ""), ("vidgram/a.py", "-dirty"), ("vidgram/b.py", "-dirty")]
)
def test_changed_code_is_marked_and_changed_results_are_not(tmp_path, head, name, mark):
    (tmp_path / name).write_text("second")
    assert look(tmp_path) == head + mark


def test_a_package_that_is_installed_within_another_repository_gives_its_version(tmp_path, head):
    (tmp_path / "site-packages").mkdir()
    assert look(tmp_path / "site-packages") == __version__


def test_a_checkout_without_git_does_not_pass_for_a_release(tmp_path, head, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert look(tmp_path) == f"{__version__}-unknown-commit"


def test_a_baseline_that_two_commits_scored_alike_counts_once(tmp_path):
    for name in ("abc", "def"):
        write_row(tmp_path / name, {"system": "right", "commit": name}, {})
    assert [run.commit for run in read_rows([tmp_path / "abc", tmp_path / "def"])] == ["abc"]
